-- Each category's mean winning price.
CREATE TABLE results (category BIGINT, auctions BIGINT, mean BIGINT, PRIMARY KEY (category) NOT ENFORCED)
WITH (${upserting});

INSERT INTO results
SELECT category, COUNT(*), AVG(winning)
FROM (
  SELECT a.category, MAX(b.price) AS winning
  FROM auction AS a JOIN bid AS b ON a.id = b.auction AND b.`time` BETWEEN a.`time` AND a.expires
  GROUP BY a.id, a.category)
GROUP BY category;
