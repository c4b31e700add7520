apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [floegate.yaml]
images:
  - name: floegate
    newName: floegate # where you pushed it
