-- Each bid, with its bidder and each auction that the bidder has opened.
CREATE TABLE results (name STRING, price BIGINT, own_auction BIGINT)
WITH (${appending});

INSERT INTO results
SELECT p.name, b.price, a.id
FROM bid AS b JOIN person AS p ON p.id = b.bidder JOIN auction AS a ON a.seller = b.bidder;
