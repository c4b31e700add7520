-- One query a line, after its name. {name} is that table of `web` or `shop`, {visits} and {sales} are 10 million rows
-- of events and lines, and {integers}, {strings} and {pairs} are lists of 100,000 items.
-- function/arithmetic
SELECT sum(order_id * 3 + product_id - quantity), sum(intDiv(order_id, quantity)), sum(product_id % 7) FROM {sales}
-- function/decimals
SELECT sum(price * (1 - discount)), sum(price / quantity), max(toDecimal128(price, 4) * price) FROM {sales}
-- function/maths
SELECT sum(sqrt(weight)), sum(exp(-weight)), sum(pow(weight, 1.5)), sum(sin(weight)) FROM {sales}
-- function/rounding
SELECT sum(round(weight, 2)), sum(floor(weight)), sum(round(price)), sum(roundDown(product_id, [10, 1000, 50000])) FROM {sales}
-- function/bits
SELECT sum(bitAnd(order_id, product_id)), sum(bitShiftLeft(order_id, 3)), sum(bitCount(product_id)) FROM {sales}
-- function/logic
SELECT countIf((quantity > 10 AND weight < 5) OR (product_id < order_id AND NOT quantity = 7)) FROM {sales}
-- function/conditional
SELECT sum(multiIf(quantity < 10, 1, weight < 5, product_id, quantity < 40, 3, 4)), sum(greatest(quantity, product_id)) FROM {sales}
-- function/conditional_text
SELECT max(CASE WHEN weight < 3 THEN 'light' WHEN weight < 9 THEN mode ELSE note END) FROM {sales}
-- function/transform
SELECT sum(transform(product_id, [1, 5, 100, 7000], [10, 20, 30, 40], 0)) FROM {sales}
-- function/nulls
SELECT sum(coalesce(weight, quantity)), count(nullIf(product_id, quantity)), countIf(weight IS NULL) FROM {sales}
-- function/integer_to_text
SELECT max(toString(order_id * product_id)) FROM {sales}
-- function/float_to_text
SELECT max(toString(weight)) FROM {sales}
-- function/text_to_number
SELECT sum(toInt64(toString(order_id * quantity))), sum(toFloat64OrZero(toString(price))) FROM {sales}
-- function/casts
SELECT sum(toFloat64(price)), sum(toInt32(weight)), sum(toDecimal64(weight, 3)) FROM {sales}
-- function/date_parts
SELECT sum(toYear(ts)), sum(toDayOfWeek(ts)), sum(toHour(ts)), sum(toYYYYMMDD(ts)), sum(toISOWeek(ts)) FROM {visits}
-- function/date_truncation
SELECT max(toStartOfMonth(ts)), max(toMonday(ts)), max(toStartOfDay(ts)), max(toStartOfInterval(ts, INTERVAL 10 MINUTE)) FROM {visits}
-- function/date_arithmetic
SELECT max(ts + INTERVAL 1 MONTH), max(addDays(ts, status)), sum(dateDiff('day', ts, toDateTime('2027-01-01 00:00:00'))) FROM {visits}
-- function/time_zones
SELECT sum(toHour(ts, 'America/New_York')), max(toStartOfDay(ts, 'Europe/Berlin')), max(toDate(ts, 'Asia/Tokyo')) FROM {visits}
-- function/format_time
SELECT max(formatDateTime(ts, '%Y-%m-%d %H:%i:%S')) FROM {visits}
-- function/format_joda
SELECT max(formatDateTimeInJodaSyntax(ts, 'dd MMM yyyy HH:mm')) FROM {visits}
-- function/time_to_text_and_back
SELECT max(toDateTime64(toString(ts), 3)) FROM {visits}
-- function/parse_time
SELECT max(parseDateTime(toString(toDateTime(assumeNotNull(ts))), '%Y-%m-%d %H:%i:%s')) FROM {visits}
-- function/parse_best_effort
SELECT max(parseDateTimeBestEffort(toString(ts))) FROM {visits}
-- function/case
SELECT max(upper(note)), max(lower(note)) FROM {sales}
-- function/utf8
SELECT sum(lengthUTF8(note)), max(substringUTF8(note, 3, 8)), max(upperUTF8(note)) FROM {sales}
-- function/slices
SELECT max(substring(note, 3, 8)), max(right(note, 4)), max(trimBoth(note)), max(substringIndex(note, ' ', 2)) FROM {sales}
-- function/concat
SELECT max(concat(mode, '-', note, '-', returned)) FROM {sales}
-- function/pad_reverse
SELECT max(leftPad(note, 40, '*')), max(reverse(note)) FROM {sales}
-- function/format
SELECT max(format('{} of {}', note, mode)) FROM {sales}
-- function/search
SELECT sum(position(note, 'lo')), countIf(startsWith(note, 'ka')), countIf(endsWith(note, 'mi')), sum(countSubstrings(note, 'a')) FROM {sales}
-- function/search_any_case
SELECT countIf(note ILIKE '%KAMA%'), sum(positionCaseInsensitive(note, 'LO')) FROM {sales}
-- function/search_many
SELECT countIf(multiSearchAny(note, ['kama', 'zulo', 'mimi', 'rota'])), countIf(hasToken(note, 'kama')) FROM {sales}
-- function/match
SELECT countIf(match(note, 'ka[a-m]+ (lo|mi)')) FROM {sales}
-- function/extract
SELECT max(extract(note, ' (\\w+)a ')) FROM {sales}
-- function/extract_all
SELECT sum(length(extractAll(note, '[k-m][aeiou]'))) FROM {sales}
-- function/replace
SELECT max(replaceAll(note, ' ', '_')), max(replaceOne(note, 'ka', 'x')) FROM {sales}
-- function/replace_regexp
SELECT max(replaceRegexpAll(note, '[aeiou]+', '*')) FROM {sales}
-- function/split
SELECT max(splitByChar(' ', assumeNotNull(note))[2]), max(arrayStringConcat(splitByString('a ', assumeNotNull(note)), '+')) FROM {sales}
-- function/similarity
SELECT sum(editDistance(substring(note, 1, 8), mode)) FROM {sales}
-- function/readable
SELECT max(formatReadableSize(order_id * product_id)) FROM {sales}
-- function/url_host
SELECT max(domain(url)), max(topLevelDomain(url)), max(protocol(url)) FROM {visits}
-- function/url_path
SELECT max(path(url)), max(extractURLParameter(url, 'id')), max(cutQueryString(url)) FROM {visits}
-- function/url_coding
SELECT max(decodeURLComponent(encodeURLComponent(note))) FROM {sales}
-- function/json
SELECT max(JSONExtractString(concat('{"id":', toString(product_id), ',"tags":[1,2],"user":{"note":"', assumeNotNull(note), '"}}') AS j, 'user', 'note')), sum(JSONExtractInt(j, 'id')) FROM {sales}
-- function/simple_json
SELECT max(simpleJSONExtractString(concat('{"id":', toString(product_id), ',"tags":[1,2],"user":{"note":"', assumeNotNull(note), '"}}'), 'note')) FROM {sales}
-- function/hashes
SELECT sum(cityHash64(note)), sum(sipHash64(note)), sum(xxHash64(note)), sum(intHash64(order_id)) FROM {sales}
-- function/hash_of_columns
SELECT sum(cityHash64(order_id, product_id, mode)) FROM {sales}
-- function/md5
SELECT max(MD5(note)) FROM {sales}
-- function/sha256
SELECT max(SHA256(note)) FROM {sales}
-- function/encodings
SELECT max(unhex(hex(note))), max(base64Decode(base64Encode(note))) FROM {sales}
-- function/addresses
SELECT sum(IPv4StringToNum(IPv4NumToString(toUInt32(order_id * 1700)))) FROM {sales}
-- function/random
SELECT count(rand()), countIf(randCanonical() < 2), countIf(notEmpty(generateUUIDv4())) FROM {sales}
-- function/array_search
SELECT countIf(hasAny(tags, ['sale', 'beta'])), sum(indexOf(tags, 'new')), max(tags[1]), sum(length(tags)) FROM {visits}
-- function/array_lambdas
SELECT sum(arraySum(x -> x * order_id, range(assumeNotNull(quantity) % 8))), sum(length(arrayFilter(x -> x > 20, [order_id, product_id, quantity]))) FROM {sales}
-- function/array_sort
SELECT sum(arraySort([order_id, product_id, quantity * 3000])[2]) FROM {sales}
-- function/array_sets
SELECT sum(length(arrayDistinct(tags))), sum(arrayUniq(tags)) FROM {visits}
-- function/array_building
SELECT sum(length(arrayConcat(tags, arraySlice(tags, 2)))), max(arrayPushBack(tags, 'x')[2]) FROM {visits}
-- function/maps
SELECT sum(map('a', order_id, 'b', product_id)['b']), countIf(mapContains(map(order_id, 1, product_id, 2), 77)) FROM {sales}
-- function/tuples
SELECT countIf((quantity, product_id) < (20, 500)), sum((order_id, mode).1) FROM {sales}
-- aggregate/sums
SELECT mode AS k, count(), sum(quantity), avg(weight), sum(price), min(product_id), max(weight) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/text_extremes
SELECT mode AS k, min(note), max(note) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/arg_max
SELECT mode AS k, argMax(note, weight), argMin(order_id, weight) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/arg_max_many
SELECT product_id AS k, argMax(order_id, weight), max(note) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/statistics
SELECT mode AS k, stddevSamp(weight), varPop(quantity), round(corr(weight, quantity), 6), round(skewPop(weight), 6) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/uniq
SELECT mode AS k, uniq(order_id) > 0, uniq(note) > 0 FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/uniq_combined
SELECT mode AS k, uniqCombined(order_id) > 0, uniqHLL12(product_id) > 0 FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/uniq_many
SELECT product_id AS k, uniq(order_id) > 0 FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/uniq_exact
SELECT mode AS k, uniqExact(order_id), uniqExact(product_id) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/uniq_exact_text
SELECT uniqExact(note) FROM {sales}
-- aggregate/quantile
SELECT mode AS k, quantiles(0.5, 0.99)(weight)[1] > 0 FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/quantile_many
SELECT product_id AS k, median(weight) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/quantile_exact
SELECT quantileExact(0.9)(weight) FROM {sales}
-- aggregate/quantiles_exact
SELECT mode AS k, quantilesExact(0.5, 0.9, 0.99)(product_id) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/quantile_weighted
SELECT mode AS k, quantileExactWeighted(0.5)(product_id, toUInt8(quantity)) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/quantile_timing
SELECT mode AS k, quantileTiming(0.9)(quantity) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/quantile_digest
SELECT mode AS k, quantileTDigest(0.9)(weight) > 0 FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/top_k
SELECT mode AS k, length(topK(10)(product_id)) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/top_k_text
SELECT length(topK(10)(note)) FROM {sales}
-- aggregate/top_k_skewed
SELECT device AS k, topK(3)(country) FROM {visits} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/group_array
SELECT product_id AS k, length(groupArray(quantity)) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/group_array_text
SELECT order_id AS k, length(groupArray(3)(note)) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/group_uniq_array
SELECT product_id AS k, length(groupUniqArray(quantity)) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/group_array_sorted
SELECT mode AS k, groupArraySorted(3)(product_id) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/bits
SELECT mode AS k, groupBitOr(product_id), groupBitXor(order_id) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/if
SELECT mode AS k, sumIf(price, quantity > 25), avgIf(weight, quantity < 5), uniqExactIf(product_id, quantity = 1) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/distinct
SELECT mode AS k, sumDistinct(product_id), avg(DISTINCT quantity) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/sum_map
SELECT mode AS k, sumMap([assumeNotNull(quantity) % 5], [product_id]) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/array
SELECT mode AS k, sumArray([product_id, order_id]), sumForEach([product_id, order_id]) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/entropy
SELECT mode AS k, entropy(product_id), avgWeighted(weight, toFloat64(quantity)) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- aggregate/funnel
SELECT product_id AS k, windowFunnel(3600)(toUInt32(order_id), assumeNotNull(quantity) = 1, assumeNotNull(quantity) = 2, assumeNotNull(quantity) > 40), retention(assumeNotNull(quantity) = 1, assumeNotNull(quantity) = 2) FROM {sales} GROUP BY k ORDER BY k LIMIT 10
-- in/integers
SELECT count(*) FROM {sales} WHERE order_id IN ( {integers})
-- in/strings
SELECT count(*) FROM {sales} WHERE CAST(order_id AS TEXT) IN ( {strings})
-- in/pairs
SELECT count(*) FROM {sales} WHERE (product_id, quantity) IN ( {pairs})
-- shape/star_join
SELECT c.region, p.brand, sum(l.price) AS revenue FROM {lines} AS l JOIN {orders} AS o ON l.order_id = o.order_id JOIN {customers} AS c ON o.customer_id = c.customer_id JOIN {products} AS p ON l.product_id = p.product_id GROUP BY c.region, p.brand ORDER BY revenue DESC LIMIT 10
-- shape/selective_join
SELECT l.order_id, sum(l.price * (1 - l.discount)) AS revenue, o.ordered FROM {customers} AS c, {orders} AS o, {lines} AS l WHERE c.segment = 'home' AND c.region = 'region 3' AND c.customer_id = o.customer_id AND l.order_id = o.order_id AND o.ordered < '2024-03-15' GROUP BY l.order_id, o.ordered ORDER BY revenue DESC LIMIT 10
-- shape/or_filter_join
SELECT sum(l.price) FROM {lines} AS l JOIN {products} AS p ON l.product_id = p.product_id WHERE (p.brand = 'brand 1' AND l.quantity < 10 AND l.mode = 'air') OR (p.brand = 'brand 2' AND l.quantity > 40 AND l.mode = 'air')
-- shape/two_key_join
SELECT count(*), sum(b.n) FROM {sales} AS a JOIN (SELECT product_id, mode, count(*) AS n FROM {sales} GROUP BY product_id, mode) AS b ON a.product_id = b.product_id AND a.mode = b.mode
-- shape/text_join
SELECT count(*), max(p.brand) FROM {sales} AS l JOIN {products} AS p ON substring(l.note, 1, 14) = substring(p.title, 1, 14)
-- shape/self_join
SELECT count(*), sum(a.quantity * b.quantity) FROM {sales} AS a JOIN {sales} AS b ON a.order_id = b.order_id AND a.product_id < b.product_id
-- shape/full_join
SELECT count(*), sum(o.total) FROM {orders} AS o FULL JOIN (SELECT order_id FROM {lines} WHERE quantity = 1) AS l ON o.order_id = l.order_id
-- shape/or_join
SELECT count(*) FROM (SELECT * FROM {orders} WHERE order_id < 200000) AS o JOIN (SELECT * FROM {products} WHERE product_id < 5000) AS p ON o.order_id = p.product_id OR o.customer_id = p.product_id
-- shape/range_join
SELECT b.low, count(*) FROM {orders} AS o JOIN (SELECT product_id * 20000 AS low FROM {products} WHERE product_id < 25) AS b ON o.total >= b.low AND o.total < b.low + 20000 GROUP BY b.low ORDER BY b.low
-- shape/asof_join
SELECT count(*), sum(b.order_id) FROM {orders} AS a ASOF JOIN {orders} AS b ON a.customer_id = b.customer_id AND a.order_id > b.order_id
-- shape/not_in
SELECT count(*) FROM {orders} WHERE order_id NOT IN (SELECT order_id FROM {lines} WHERE quantity > 25)
-- shape/exists
SELECT o.priority, count(*) FROM {orders} AS o WHERE EXISTS (SELECT 1 FROM {lines} AS l WHERE l.order_id = o.order_id AND l.quantity > 45) GROUP BY o.priority ORDER BY o.priority
-- shape/correlated
SELECT count(*) FROM {orders} AS o WHERE o.total > (SELECT 1.5 * avg(i.total) FROM {orders} AS i WHERE i.customer_id = o.customer_id)
-- shape/above_average
SELECT mode, count(*) FROM {lines} WHERE weight > (SELECT 2 * avg(weight) FROM {lines}) GROUP BY mode ORDER BY mode
-- shape/cohorts
WITH firsts AS (SELECT customer_id, min(toStartOfMonth(ordered)) AS cohort FROM {orders} GROUP BY customer_id) SELECT f.cohort, toStartOfMonth(o.ordered) AS month, count(DISTINCT o.customer_id) AS active FROM {orders} AS o JOIN firsts AS f ON o.customer_id = f.customer_id GROUP BY f.cohort, month ORDER BY active DESC, f.cohort, month LIMIT 10
-- shape/histogram_of_groups
SELECT n, count(*) FROM (SELECT order_id, count(*) AS n FROM {lines} GROUP BY order_id) GROUP BY n ORDER BY n
-- shape/wide_keys
SELECT product_id, shipped, mode, count(*) AS n FROM {sales} GROUP BY product_id, shipped, mode ORDER BY n DESC, product_id, shipped, mode LIMIT 10
-- shape/text_groups
SELECT note, sum(quantity) AS n FROM {sales} GROUP BY note ORDER BY n DESC, note LIMIT 10
-- shape/rollup
SELECT mode, returned, toYear(shipped) AS y, sum(price) AS revenue FROM {lines} GROUP BY ROLLUP (mode, returned, y) ORDER BY revenue DESC LIMIT 10
-- shape/grouping_sets
SELECT product_id, mode, sum(price) AS revenue FROM {lines} GROUP BY GROUPING SETS ((product_id), (mode), ()) ORDER BY revenue DESC LIMIT 10
-- shape/totals
SELECT mode, sum(price), avg(weight) FROM {lines} GROUP BY mode WITH TOTALS ORDER BY mode
-- shape/distinct
SELECT count(*) FROM (SELECT DISTINCT product_id, mode, returned FROM {lines})
-- shape/distinct_limit
SELECT count(*) FROM (SELECT DISTINCT note FROM {lines} LIMIT 1000)
-- shape/top_per_group
SELECT count(*), sum(price) FROM (SELECT price, row_number() OVER (PARTITION BY product_id ORDER BY price DESC) AS n FROM {sales}) WHERE n <= 3
-- shape/rank_in_few
SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY priority ORDER BY total DESC) AS r FROM {orders})
-- shape/rank_in_one
SELECT max(r) FROM (SELECT dense_rank() OVER (ORDER BY total) AS r FROM {orders})
-- shape/lag
SELECT sum(order_id - before) FROM (SELECT order_id, lag(order_id, 1, 0) OVER (PARTITION BY customer_id ORDER BY order_id) AS before FROM {orders})
-- shape/moving_average
SELECT max(m), max(top) FROM (SELECT avg(total) OVER w AS m, max(total) OVER w AS top FROM {orders} WINDOW w AS (PARTITION BY priority ORDER BY order_id ROWS BETWEEN 9 PRECEDING AND CURRENT ROW))
-- shape/share_of_group
SELECT max(share) FROM (SELECT weight / sum(weight) OVER (PARTITION BY product_id) AS share FROM {sales})
-- shape/sort_numbers
SELECT weight FROM {sales} ORDER BY weight LIMIT 1 OFFSET 9000000
-- shape/sort_mixed
SELECT priority, ordered, total FROM {orders} ORDER BY priority, ordered DESC, total LIMIT 3 OFFSET 3000000
-- shape/sort_text
SELECT note FROM {lines} WHERE quantity <= 10 ORDER BY note LIMIT 3 OFFSET 2000000
-- shape/limit_by
SELECT count(*), sum(total) FROM (SELECT customer_id, total FROM {orders} ORDER BY total DESC LIMIT 2 BY customer_id)
-- shape/array_join
SELECT tag, count(*), sum(bytes) FROM {visits} ARRAY JOIN tags AS tag GROUP BY tag ORDER BY tag
-- shape/words
SELECT arrayJoin(splitByChar(' ', assumeNotNull(note))) AS word, count(*) AS n FROM {sales} GROUP BY word ORDER BY n DESC, word LIMIT 10
-- shape/union_all
SELECT k, count(*) FROM (SELECT mode AS k FROM {lines} UNION ALL SELECT priority FROM {orders}) GROUP BY k ORDER BY k
-- shape/union_distinct
SELECT count(*) FROM (SELECT order_id FROM {lines} WHERE quantity < 20 UNION DISTINCT SELECT order_id FROM {orders} WHERE priority = 'low')
-- shape/intersect
SELECT count(*) FROM (SELECT order_id FROM {lines} WHERE quantity < 20 INTERSECT DISTINCT SELECT order_id FROM {orders} WHERE priority = 'low')
