apiVersion: apps/v1
kind: Deployment
metadata:
  name: floegate
spec:
  selector:
    matchLabels: { app: floegate }
  template:
    metadata:
      labels: { app: floegate }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: floegate
          image: floegate
          args: [serve, --listen, 0.0.0.0, --config, /etc/floegate/users.yaml, --cluster, "swarm=floegate-peers:9009"]
          env:
            - name: FLOEGATE_CLUSTER_SECRET
              valueFrom:
                secretKeyRef: { name: floegate, key: cluster-secret }
          ports:
            - { name: http, containerPort: 8123 }
            - { name: native, containerPort: 9000 }
            - { name: peer, containerPort: 9009 }
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /ping, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 8Gi }
            limits: { memory: 8Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: users, mountPath: /etc/floegate, readOnly: true }
            - { name: spill, mountPath: /tmp }
      volumes:
        - name: users
          secret:
            secretName: floegate
            items: [{ key: users.yaml, path: users.yaml }]
        - name: spill
          emptyDir: {}
---
# For clients.
apiVersion: v1
kind: Service
metadata:
  name: floegate
spec:
  selector: { app: floegate }
  ports:
    - { name: http, port: 8123 }
    - { name: native, port: 9000 }
---
# Its name resolves to every ready node.
apiVersion: v1
kind: Service
metadata:
  name: floegate-peers
spec:
  clusterIP: None
  selector: { app: floegate }
  ports:
    - { name: peer, port: 9009 }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: floegate
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: floegate }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600 # a node that leaves takes its cache with it
