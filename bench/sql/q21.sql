-- Each bid, with an id for its channel.
CREATE TABLE results (auction BIGINT, bidder BIGINT, price BIGINT, channel_id STRING)
WITH (${appending});

INSERT INTO results
SELECT auction, bidder, price,
  CASE WHEN LOWER(channel) = 'search' THEN 'a' WHEN LOWER(channel) = 'social' THEN 'b'
       WHEN LOWER(channel) = 'video' THEN 'c' WHEN LOWER(channel) = 'mail' THEN 'd'
       ELSE REGEXP_EXTRACT(url, '[?&]from=channel-([^&]*)', 1) END
FROM bid
WHERE LOWER(channel) IN ('search', 'social', 'video', 'mail')
   OR REGEXP_EXTRACT(url, '[?&]from=channel-([^&]*)', 1) IS NOT NULL;
