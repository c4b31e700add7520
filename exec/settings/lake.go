package settings

// Lake holds the settings that choose what a table function reads.
type Lake struct {
	IcebergSnapshotID int    `name:"iceberg_snapshot_id" default:"0" doc:"Read this snapshot of Iceberg tables; 0 means the current one."`
	IcebergTimestamp  int    `name:"iceberg_timestamp_ms" default:"0" doc:"Read the Iceberg snapshot that was current at this time, in milliseconds since 1970."`
	IcebergRef        string `name:"iceberg_ref" default:"" doc:"Read this branch or tag of Iceberg tables."`
	DeltaVersion      int    `name:"delta_lake_snapshot_version" default:"-1" doc:"Read this version of Delta tables; -1 means the newest."`
	DeltaTimestamp    int    `name:"delta_lake_timestamp_ms" default:"0" doc:"Read the Delta version that was current at this time, in milliseconds since 1970."`

	HivePartitioning bool `name:"use_hive_partitioning" default:"1" doc:"Turn key=value folders into columns of plain files."`
	InferenceRows    int  `name:"input_format_max_rows_to_read_for_schema_inference" default:"25000" doc:"Rows of a text file that decide its columns' types."`
	DetectCSVHeader  bool `name:"input_format_csv_detect_header" default:"1" doc:"Take the first line of CSV as names if it does not look like data."`
	DetectTSVHeader  bool `name:"input_format_tsv_detect_header" default:"1" doc:"Take the first line of TSV as names if it does not look like data."`
}
