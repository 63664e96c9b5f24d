-- The highest bids of each window.
CREATE TABLE results (auction BIGINT, bidder BIGINT, price BIGINT, `time` BIGINT)
WITH (${appending});

INSERT INTO results
SELECT b.auction, b.bidder, b.price, b.`time`
FROM bid AS b
JOIN (
  SELECT MAX(price) AS highest, window_end
  FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end) AS m
ON b.price = m.highest
WHERE b.ts >= m.window_end - INTERVAL '10' SECOND AND b.ts < m.window_end;
