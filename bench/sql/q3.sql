-- The auctions of one category whose sellers are in three states.
CREATE TABLE results (name STRING, city STRING, state STRING, auction BIGINT)
WITH (${appending});

INSERT INTO results
SELECT p.name, p.city, p.state, a.id
FROM auction AS a JOIN person AS p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');
