-- Each bid, with three parts of its URL.
CREATE TABLE results (auction BIGINT, bidder BIGINT, price BIGINT, host STRING, folder STRING, page STRING)
WITH (${appending});

INSERT INTO results
SELECT auction, bidder, price, SPLIT_INDEX(url, '/', 2), SPLIT_INDEX(url, '/', 3), SPLIT_INDEX(url, '/', 4) FROM bid;
