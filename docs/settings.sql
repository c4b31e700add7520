-- `make docs` turns this into settings.md.
SELECT '# Settings

Change a setting with `SET`, a `SETTINGS` clause, an HTTP parameter, or `settings` in the [configuration](configuration.md).

floegate also knows the other settings of ClickHouse, and `system.settings` lists them. One that only tunes ClickHouse is accepted and ignored. One that could change a result is accepted only at its default.

| Setting | Default | Meaning |
|---|---|---|';

SELECT concat('| `', name, '` | ', if(`default` = '', '', concat('`', `default`, '`')), ' | ', description, ' |')
FROM system.settings
WHERE description NOT IN ('Accepted only at its default.', 'Tunes ClickHouse; accepted and ignored.')
ORDER BY name;
