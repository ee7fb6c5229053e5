# All that the operator may do. The chart and the sandbox both build their roles from this file.
cluster:
  - apiGroups: [nodefleet.dev]
    resources: [fleets, nodepools]
    verbs: [get, list, watch, patch] # patch is for finalizers
  - apiGroups: [nodefleet.dev]
    resources: [nodepools]
    verbs: [create, delete] # the pool of a Fleet with autoProvision
  - apiGroups: [nodefleet.dev]
    resources: [fleetnodes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [nodefleet.dev]
    resources: [fleets/status, nodepools/status, fleetnodes/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: ['']
    resources: [pods, persistentvolumes, persistentvolumeclaims, namespaces]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create] # a pod that cannot be helped is told why, in its own namespace
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments, storageclasses, csinodes]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [namespaces]
    resourceNames: [kube-system] # its UID is the installation id
    verbs: [get]

# In the operator's own namespace.
own:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, list, watch, create] # create is for the key that join tokens derive from
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]

namespaces:
  kube-system:
    - apiGroups: ['']
      resources: [secrets]
      verbs: [create, delete] # join tokens; nothing here can be read
    - apiGroups: ['']
      resources: [configmaps]
      resourceNames: [kubeadm-config, kubelet-config, cluster-dns]
      verbs: [get]
  kube-public:
    - apiGroups: ['']
      resources: [configmaps]
      resourceNames: [cluster-info, kube-root-ca.crt]
      verbs: [get]
