## A floegate node. As it stands, it listens on loopback, has the user "default" with no password, and reaches no
## local file. Remove the # before a key to set it. docs/configuration.md has the details.

## The address of all ports. Any but loopback is refused while a user has no password.
#listen: 127.0.0.1
#tcp_port: 9000
#http_port: 8123

## With a certificate, both client ports speak only TLS.
#tls: {cert_file: /etc/floegate/server.pem, key_file: /etc/floegate/server.key}

## Other web origins whose pages may send queries.
#allowed_origins: [https://dashboards.example.com]

## With users, there is no "default" unless it is listed. `floegate hash-password` prints a hash.
#users:
#  analyst:
#    password_bcrypt: THE HASH
#    read_only: true
#    grants: {databases: [default]}
#    limits: {max_execution_time: 60, max_memory_usage: 2GiB, max_concurrent_queries: 4}

## The only folder that queries can read, and export to.
#files_root: /srv/lake

## Where CREATE keeps its definitions.
#state_dir: floegate-state

## The hosts that a query's URLs may name; any, if there is no list.
#allowed_hosts: ["*.example.com"]

## Where s3:// addresses lead, if not to AWS.
#url_scheme_mappers: {s3: "https://s3.example.com/{bucket}"}

## Let queries use the cloud credentials of the process or the machine.
#ambient_credentials: false

## Addresses and credentials that queries use by name, and never see.
#named_collections:
#  lake:
#    url: https://s3.example.com/warehouse/
#    access_key_id: KEY
#    secret_access_key: SECRET

## Tables, views and catalogs that exist from the start.
#definitions:
#  - CREATE TABLE events ENGINE = IcebergS3(lake, filename = 'events')

## Every member of each cluster, this node included. A name may resolve to many addresses.
#clusters:
#  swarm: [a.example.com:9009, b.example.com:9009]
#peer_port: 9009
#node_name: a

## Members prove themselves with a secret of 16 characters or more (or FLOEGATE_CLUSTER_SECRET), or with certificates.
#cluster_secret: SECRET
#peer_tls: {cert_file: /etc/floegate/peer.pem, key_file: /etc/floegate/peer.key, ca_file: /etc/floegate/ca.pem}

## Defaults for queries. This one spreads every scan over the cluster.
#settings:
#  object_storage_cluster: swarm

## Unless they are set: 90% of the machine's memory, a quarter of that, and a sixteenth up to 512 MiB.
#max_memory: 16GiB
#data_cache: 4GiB
#metadata_cache: 512MiB

#max_concurrent_queries: 100
#timezone: UTC
#log_level: info

## How long running queries get after SIGTERM.
#shutdown_seconds: 25

## REST routes, as in docs/routes.md.
#app:
#  resources:
#    - path: /api/users/{id}
#      delta-path: users
#      filter-variables: [{column: id, path-variable: id}]
