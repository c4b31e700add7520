package settings

// Result holds the settings that the initiator applies to a statement as a whole.
type Result struct {
	Readonly               int    `name:"readonly" default:"0" oneof:"0,1,2" doc:"1 and 2 allow only statements that read; 1 also fixes the settings."`
	Limit                  int    `name:"limit" default:"0" doc:"Most rows in a result; 0 means all."`
	Offset                 int    `name:"offset" default:"0" doc:"Rows to drop from the start of a result."`
	MaxResultRows          int    `name:"max_result_rows" default:"0" doc:"Rows beyond which result_overflow_mode applies; 0 means no limit."`
	MaxResultBytes         int    `name:"max_result_bytes" default:"0" doc:"Bytes beyond which result_overflow_mode applies; 0 means no limit."`
	MaxRowsToRead          int    `name:"max_rows_to_read" default:"0" doc:"A query that reads more rows fails; 0 means no limit."`
	MaxBytesToRead         int    `name:"max_bytes_to_read" default:"0" doc:"A query that reads more bytes fails; 0 means no limit."`
	ResultOverflowMode     string `name:"result_overflow_mode" default:"throw" oneof:"throw,break" doc:"Whether too large a result fails or is cut short."`
	Extremes               bool   `name:"extremes" default:"0" doc:"Add each column's least and greatest value to a result."`
	ExactRowsBeforeLimit   bool   `name:"exact_rows_before_limit" default:"0" doc:"Count the rows that a LIMIT cuts off, with a second run of the query."`
	AdditionalTableFilters string `name:"additional_table_filters" default:"{}" doc:"Conditions to add wherever the named tables are read."`

	SendLogsLevel      string `name:"send_logs_level" default:"fatal" oneof:"none,fatal,error,warning,information,debug,trace,test" doc:"Least level of the log lines sent to a native client."`
	NetworkCompression string `name:"network_compression_method" default:"LZ4" oneof:"LZ4,LZ4HC,ZSTD,NONE" doc:"Codec of a native connection that asks for compression."`
	HTTPCompression    bool   `name:"enable_http_compression" default:"0" doc:"Compress an HTTP response as Accept-Encoding allows."`
	HTTPProgress       bool   `name:"send_progress_in_http_headers" default:"0" doc:"Send X-ClickHouse-Progress headers while an HTTP query runs."`
	HTTPProgressMillis int    `name:"http_headers_progress_interval_ms" default:"100" doc:"The first interval between those headers; it doubles after every four."`
	HTTPWaitForEnd     bool   `name:"http_wait_end_of_query" default:"0" doc:"Hold an HTTP response back until the query has ended."`
}

// Insert holds the settings of INSERT INTO FUNCTION.
type Insert struct {
	OverwriteFile  bool `name:"engine_file_truncate_on_insert" default:"0" doc:"INSERT INTO FUNCTION file may replace a file."`
	OverwriteS3    bool `name:"s3_truncate_on_insert" default:"0" doc:"INSERT INTO FUNCTION s3 may replace an object."`
	OverwriteAzure bool `name:"azure_truncate_on_insert" default:"0" doc:"INSERT INTO FUNCTION azureBlobStorage may replace a blob."`
	OverwriteHDFS  bool `name:"hdfs_truncate_on_insert" default:"0" doc:"INSERT INTO FUNCTION hdfs may replace a file."`
}

// Output holds the settings of the output formats.
type Output struct {
	BoolTrue             string `name:"bool_true_representation" default:"true" doc:"Text of true in delimited and Pretty formats."`
	BoolFalse            string `name:"bool_false_representation" default:"false" doc:"Text of false in delimited and Pretty formats."`
	DateTimeOutputFormat string `name:"date_time_output_format" default:"simple" oneof:"simple,iso,unix_timestamp" doc:"How text formats write a DateTime."`
	DecimalTrailingZeros bool   `name:"output_format_decimal_trailing_zeros" default:"0" doc:"Write every digit of a decimal's scale."`

	CSVDelimiter string `name:"format_csv_delimiter" default:"," doc:"The character between the fields of CSV."`
	CSVNull      string `name:"format_csv_null_representation" default:"\\N" doc:"Text of NULL in CSV."`
	CSVCRLF      bool   `name:"output_format_csv_crlf_end_of_line" default:"0" doc:"End the lines of CSV with CR LF."`
	TSVNull      string `name:"format_tsv_null_representation" default:"\\N" doc:"Text of NULL in TabSeparated."`
	TSVCRLF      bool   `name:"output_format_tsv_crlf_end_of_line" default:"0" doc:"End the lines of TabSeparated with CR LF."`

	JSONQuoteInt64      bool `name:"output_format_json_quote_64bit_integers" default:"0" doc:"Write 64-bit integers as JSON strings."`
	JSONQuoteDenormals  bool `name:"output_format_json_quote_denormals" default:"0" doc:"Write nan and inf as JSON strings, not as null."`
	JSONQuoteDecimals   bool `name:"output_format_json_quote_decimals" default:"0" doc:"Write decimals as JSON strings."`
	JSONEscapeSlashes   bool `name:"output_format_json_escape_forward_slashes" default:"1" doc:"Put a backslash before each slash in JSON."`
	JSONTuplesAsObjects bool `name:"output_format_json_named_tuples_as_objects" default:"1" doc:"Write named tuples as JSON objects, not as arrays."`
	WriteStatistics     bool `name:"output_format_write_statistics" default:"1" doc:"End a JSON document with the time taken and the rows read."`

	PrettyMaxRows    int  `name:"output_format_pretty_max_rows" default:"1000" doc:"Most rows that Pretty and Vertical show."`
	PrettyRowNumbers bool `name:"output_format_pretty_row_numbers" default:"1" doc:"Number the rows of Pretty."`

	ParquetCompression  string `name:"output_format_parquet_compression_method" default:"snappy" oneof:"none,snappy,zstd,lz4,gzip" doc:"Codec of Parquet's pages."`
	ParquetRowGroupRows int    `name:"output_format_parquet_row_group_size" default:"1000000" doc:"Rows after which a Parquet row group ends; wide rows end it sooner."`
	ArrowCompression    string `name:"output_format_arrow_compression_method" default:"none" oneof:"none,lz4_frame,zstd" doc:"Codec of Arrow's buffers."`
}
