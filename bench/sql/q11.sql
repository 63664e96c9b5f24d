-- The number of bids in each bidder's sessions.
CREATE TABLE results (bidder BIGINT, bids BIGINT, first_time BIGINT)
WITH (${appending});

INSERT INTO results
SELECT bidder, COUNT(*), MIN(`time`) FROM bid GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);
