-- Each bid, with the day and the minute by which an archive would file it.
CREATE TABLE results (auction BIGINT, bidder BIGINT, price BIGINT, extra STRING, `day` STRING, `minute` STRING)
WITH (${appending});

INSERT INTO results
SELECT auction, bidder, price, extra, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH:mm') FROM bid;
