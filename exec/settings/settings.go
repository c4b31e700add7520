// Package settings holds the values that SET and SETTINGS change, under ClickHouse's names.
package settings

// Settings is copied by value, and travels to workers with a fragment. Each field's tags are its registry entry.
type Settings struct {
	Result
	Output
	Lake
	Insert

	MaxThreads       int     `name:"max_threads" default:"0" doc:"Threads for one query on one node; 0 means one a core."`
	MaxBlockSize     int     `name:"max_block_size" default:"65409" doc:"Most rows in a block; the engine may use fewer."`
	MaxMemoryUsage   int     `name:"max_memory_usage" default:"0" doc:"Bytes that one query may hold on one node; 0 means the server's limit."`
	MaxExecutionTime float64 `name:"max_execution_time" default:"0" doc:"Seconds after which a query fails; 0 means never."`
	SessionTimezone  string  `name:"session_timezone" default:"" doc:"Time zone of values whose type names none; empty means the server's."`

	JoinUseNulls        bool   `name:"join_use_nulls" default:"0" doc:"Outer joins fill missing rows with NULL, not default values."`
	GroupByUseNulls     bool   `name:"group_by_use_nulls" default:"0" doc:"ROLLUP, CUBE and GROUPING SETS fill absent keys with NULL."`
	PositionalArguments bool   `name:"enable_positional_arguments" default:"1" doc:"An integer in GROUP BY, ORDER BY or LIMIT BY stands for that selected column."`
	PreferColumnToAlias bool   `name:"prefer_column_name_to_alias" default:"0" doc:"A name that is both a column's and an alias means the column."`
	TransformNullIn     bool   `name:"transform_null_in" default:"0" doc:"IN takes NULL as a value that equals itself."`
	CastKeepsNullable   bool   `name:"cast_keep_nullable" default:"0" doc:"CAST of a Nullable value gives a Nullable type."`
	NullForEmpty        bool   `name:"aggregate_functions_null_for_empty" default:"0" doc:"Aggregates other than counts give NULL for no rows."`
	CountDistinct       string `name:"count_distinct_implementation" default:"uniqExact" oneof:"uniqExact,uniq,uniqCombined,uniqCombined64,uniqHLL12" doc:"The aggregate behind count(DISTINCT x)."`
	UnionDefaultMode    string `name:"union_default_mode" default:"" oneof:",ALL,DISTINCT" doc:"What a bare UNION means: ALL or DISTINCT."`

	ObjectStorageMaxNodes int    `name:"object_storage_max_nodes" default:"0" doc:"Most nodes of a cluster, chosen at random, that one scan uses; 0 means all."`
	ExchangeMinRows       int    `name:"distributed_exchange_min_rows" default:"5000000" doc:"Estimated rows from which a cluster divides an aggregation, a window or both sides of a join among its nodes by hash."`
	FallBackToLocal       bool   `name:"object_storage_cluster_fallback_to_local_if_empty" default:"0" doc:"Read on this node if object_storage_cluster names no known cluster."`
	ClusterJoinMode       string `name:"object_storage_cluster_join_mode" default:"allow" oneof:"allow,local,global" doc:"Has no effect: the planner decides where joins run."`
	RemoteInitiator       bool   `name:"object_storage_remote_initiator" default:"0" doc:"Has no effect: the node that receives a query plans it."`
	TaskLockMilliseconds  int    `name:"lock_object_storage_task_distribution_ms" default:"500" doc:"Has no effect: the scheduler decides when a node takes another's splits."`
	ObjectStorageCluster  string `name:"object_storage_cluster" default:"" doc:"Cluster that reads lake tables; empty reads them on this node."`

	UseDataCache bool `name:"use_data_cache" default:"1" doc:"Read and fill the cache of decoded columns."`
	UsePruning   bool `name:"use_pruning" default:"1" doc:"Skip data, and answer from metadata, by statistics. Never changes an answer."`
	Optimize     bool `name:"query_plan_enable_optimizations" default:"1" doc:"Run the optimiser's passes. Never changes an answer."`
}
