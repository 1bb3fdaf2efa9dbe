apiVersion: v2
name: gammad
description: Exact gamma samples from a node's GPUs, with the same bits on every device
type: application
version: 0.2.0
appVersion: "0.2.0"
# The first to have the sleep action of preStop by default.
kubeVersion: ">=1.30.0-0"
