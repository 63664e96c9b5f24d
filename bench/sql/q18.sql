-- Each bidder's latest bid for each auction.
CREATE TABLE results (bidder BIGINT, auction BIGINT, price BIGINT, `time` BIGINT, PRIMARY KEY (bidder, auction) NOT ENFORCED)
WITH (${upserting});

INSERT INTO results
SELECT bidder, auction, price, `time`
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS n FROM bid)
WHERE n <= 1;
