import type { SizedClusterProps } from '../../../lib';

/** The README's cluster, and a small group for each further scenario. */
export const SPEC = {
  name: 'prod',
  kubernetesVersion: '1.35',
  zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'],
  maxTotalNodes: 467,
  acknowledge: ['gpu-device-plugin'],
  nodeGroups: {
    system: { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6, expectedPods: 15 },
    workers: {
      instanceTypes: ['m5.large'],
      maxNodes: 450,
      expectedPods: 4,
      conntrack: { tcpEstablishedSeconds: 3600 },
    },
    gpu: { instanceTypes: ['g6f.xlarge'], maxNodes: 3, taints: [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }] },
    batch: {
      kind: 'self-managed',
      instanceTypes: ['c5.xlarge'],
      maxNodes: 30,
      taints: [{ key: 'example.com/batch', value: 'yes', effect: 'NoSchedule' }],
    },
    training: {
      instanceTypes: ['c5n.9xlarge'],
      maxNodes: 4,
      zones: ['us-east-1b'],
      efa: true,
      taints: [{ key: 'example.com/training', effect: 'NoSchedule' }],
    },
    warm: {
      instanceTypes: ['m6i.large'],
      maxNodes: 9,
      spareNodes: 2,
      kubelet: { systemReserved: { cpu: '200m', memory: '500Mi' } },
    },
  },
  // Only waits are shortened, and more nodes may go at once.
  autoscaler: {
    flags: {
      'scan-interval': '5s',
      'scale-down-unneeded-time': '30s',
      'scale-down-delay-after-add': '30s',
      'unremovable-node-recheck-timeout': '30s',
      'max-scale-down-parallelism': '150',
      'kube-client-qps': '100',
      'kube-client-burst': '100',
    },
  },
} satisfies SizedClusterProps;
