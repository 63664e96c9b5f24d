-- Each auction's ten highest bids.
CREATE TABLE results (auction BIGINT, n BIGINT, bidder BIGINT, price BIGINT, PRIMARY KEY (auction, n) NOT ENFORCED)
WITH (${upserting});

INSERT INTO results
SELECT auction, n, bidder, price
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, bidder) AS n FROM bid)
WHERE n <= 10;
