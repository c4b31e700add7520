-- `make docs` turns this into functions.md.
SELECT '# Functions

Names, types and results are ClickHouse''s; [SQL](sql.md) lists the exceptions. `system.functions` has the same list.

In a signature, `?` marks an optional argument and `...` any number of them. `string` includes FixedString, `date` Date32 and `datetime` DateTime64. `Int64` and `Float64` take any number and convert it. A `const string?` after a date or a moment names a time zone. A function gives NULL where an argument is NULL, unless it is about NULL.

An aggregate skips rows in which an argument is NULL, and takes the suffixes `If`, `Array`, `Distinct`, `OrNull`, `OrDefault`, `Map`, `ForEach`, `State` and `Merge`.';

WITH aliases AS (
    SELECT alias_to AS name, concat(' Also ', arrayStringConcat(arraySort(groupArray(concat('`', f.name, '`'))), ', '), '.') AS also
    FROM system.functions AS f
    WHERE alias_to != ''
    GROUP BY alias_to
)
SELECT concat(
    if(row_number() OVER (PARTITION BY categories ORDER BY lower(name), name) = 1, concat('\n## ', categories, '\n\n'), ''),
    '- `', syntax, '`: ', description, also)
FROM system.functions LEFT JOIN aliases USING (name)
WHERE alias_to = ''
ORDER BY categories, lower(name), name, description;
