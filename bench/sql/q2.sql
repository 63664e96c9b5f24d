-- The bids for a few auctions.
CREATE TABLE results (auction BIGINT, price BIGINT)
WITH (${appending});

INSERT INTO results
SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0;
