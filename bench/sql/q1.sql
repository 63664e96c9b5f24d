-- Each bid, in another currency.
CREATE TABLE results (auction BIGINT, bidder BIGINT, price BIGINT, `time` BIGINT, extra STRING)
WITH (${appending});

INSERT INTO results
SELECT auction, bidder, CAST(0.908 * price AS BIGINT), `time`, extra FROM bid;
