# Three nodes. Put a users.yaml with passwords beside this file, and set FLOEGATE_CLUSTER_SECRET.
x-node: &node
  build: { context: .., dockerfile: deploy/Dockerfile }
  command: [serve, --listen, 0.0.0.0, --config, /etc/floegate/users.yaml, --cluster, "swarm=initiator:9009,worker:9009"]
  environment:
    FLOEGATE_CLUSTER_SECRET: ${FLOEGATE_CLUSTER_SECRET:?set it to 16 characters or more}
  volumes: ["./users.yaml:/etc/floegate/users.yaml:ro"]

services:
  initiator:
    <<: *node
    ports: ["127.0.0.1:8123:8123", "127.0.0.1:9000:9000"]
  worker:
    <<: *node
    deploy: { replicas: 2 }
