-- Each auction's winning bid.
CREATE TABLE results (auction BIGINT, item STRING, seller BIGINT, bidder BIGINT, price BIGINT, `time` BIGINT, PRIMARY KEY (auction) NOT ENFORCED)
WITH (${upserting});

INSERT INTO results
SELECT id, item, seller, bidder, price, `time`
FROM (
  SELECT a.id, a.item, a.seller, b.bidder, b.price, b.`time`,
         ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.`time`, b.bidder) AS n
  FROM auction AS a JOIN bid AS b ON a.id = b.auction AND b.`time` BETWEEN a.`time` AND a.expires)
WHERE n <= 1;
