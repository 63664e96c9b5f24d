-- Each bid.
CREATE TABLE results (auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, `time` BIGINT, extra STRING)
WITH (${appending});

INSERT INTO results
SELECT auction, bidder, price, channel, url, `time`, extra FROM bid;
