apiVersion: v2
name: nodefleet
description: Buys the cheapest machines that fit, joins them, and changes them without taking a workload down
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
keywords: [nodes, autoscaling, operator]
