-- delta wide
SELECT max(ts), sum(event_id), max(user_id), max(country), max(device), sum(campaign_id), sum(status), max(url), max(referrer), max(search), sum(duration_ms), sum(bytes), sum(revenue), sum(score), count(is_bot) FROM deltaLakeLocal('events')
-- delta narrow
SELECT country, sum(bytes) FROM deltaLakeLocal('events') WHERE status = 200 GROUP BY country ORDER BY country
-- parquet wide
SELECT max(ts), sum(event_id), max(user_id), max(country), max(device), sum(campaign_id), sum(status), max(url), max(referrer), max(search), sum(duration_ms), sum(bytes), sum(revenue), sum(score), count(is_bot) FROM file('events/*.parquet')
-- parquet narrow
SELECT country, sum(bytes) FROM file('events/*.parquet') WHERE status = 200 GROUP BY country ORDER BY country
-- csv wide
SELECT max(ts), sum(event_id), max(user_id), max(country), max(device), sum(campaign_id), sum(status), max(url), max(referrer), max(search), sum(duration_ms), sum(bytes), sum(revenue), sum(score), count(is_bot) FROM file('events.csv')
-- csv narrow
SELECT country, sum(bytes) FROM file('events.csv') WHERE status = 200 GROUP BY country ORDER BY country
-- json wide
SELECT max(ts), sum(event_id), max(user_id), max(country), max(device), sum(campaign_id), sum(status), max(url), max(referrer), max(search), sum(duration_ms), sum(bytes), max(revenue), sum(score), count(is_bot) FROM file('events.jsonl')
-- json narrow
SELECT country, sum(bytes) FROM file('events.jsonl') WHERE status = 200 GROUP BY country ORDER BY country
-- field of a struct
SELECT visit.country AS country, sum(visit.bytes) FROM file('nested/*.parquet') GROUP BY country ORDER BY country
-- filter on a struct
SELECT max(visit.url) FROM file('nested/*.parquet') WHERE visit.bytes > 5000000
-- list of structs
SELECT sum(length(items)), sum(items[1].bytes) FROM file('nested/*.parquet')
-- map and list
SELECT sum(labels['tv']), sum(length(tags)) FROM file('nested/*.parquet')
-- 2 of 1000 columns
SELECT sum(c7), max(c900) FROM file('wide/*.parquet')
-- all 1000 columns
SELECT EVERY_SUM FROM file('wide/*.parquet')
-- row of 1000 columns
SELECT * FROM file('wide/*.parquet') ORDER BY c999, c998 LIMIT 1
-- 100k iceberg look-up
SELECT name FROM icebergLocal('many') WHERE id = 654321
-- 100k iceberg range
SELECT sum(id) FROM icebergLocal('many') WHERE id < 50000
-- 100k delta look-up
SELECT name FROM deltaLakeLocal('many') WHERE id = 654321
-- 100k parquet glob
SELECT sum(id) FROM file('many/data/*/*7.parquet')
-- 10k commits look-up
SELECT name FROM deltaLakeLocal('commits') WHERE id = 54321
