-- The bids for the auctions of one category, each with its auction.
CREATE TABLE results (item STRING, seller BIGINT, bidder BIGINT, price BIGINT, `time` BIGINT)
WITH (${appending});

INSERT INTO results
SELECT a.item, a.seller, b.bidder, b.price, b.`time`
FROM bid AS b JOIN auction AS a ON b.auction = a.id
WHERE a.category = 10;
