import type { SizedClusterProps } from '../../../lib';

const tainted = [{ key: 'example.com/mixed', effect: 'NoSchedule' as const }];

/** Groups with `limits`, groups with `maxNodes`, and one of each further kind. */
export const SPEC = {
  name: 'elastic',
  kubernetesVersion: '1.34',
  zones: ['us-east-1a', 'us-east-1b', 'us-east-1c'],
  nodeGroups: {
    system: { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6 },
    wide: {
      kind: 'karpenter',
      instanceTypes: { categories: ['c', 'm', 'r'], generations: [6, 7] },
      capacityType: ['spot', 'on-demand'],
      limits: { cpu: 400 },
      taints: tainted,
    },
    sparse: {
      kind: 'karpenter',
      instanceTypes: { families: ['c7i', 'r7i'], vcpus: { max: 16 } },
      limits: { cpu: 60, memory: '200Gi', pods: 400 },
      kubelet: { podsPerCore: 8 },
      taints: tainted,
    },
    capped: {
      kind: 'karpenter',
      instanceTypes: ['m7i.large', 'm7i.xlarge', 'm7i.4xlarge'],
      limits: { pods: 300 },
      maxPods: 100,
      taints: tainted,
    },
    services: {
      kind: 'karpenter',
      instanceTypes: { families: ['c7i', 'm7i', 'r7i'], vcpus: { min: 2, max: 16 } },
      maxNodes: 20,
      expectedPods: 20,
    },
    batch: {
      kind: 'karpenter',
      instanceTypes: ['m6g.xlarge', 'm7g.xlarge', 'm7g.2xlarge'],
      os: 'bottlerocket',
      capacityType: 'spot',
      maxNodes: 7,
      expectedPods: 8,
      taints: [{ key: 'example.com/batch', effect: 'NoSchedule' }],
    },
    warm: {
      kind: 'karpenter',
      instanceTypes: ['m6id.large'],
      maxNodes: 6,
      spareNodes: 2,
      instanceStore: 'raid0',
      labels: { 'example.com/team': 'web' },
      taints: [{ key: 'example.com/warm', value: 'yes', effect: 'PreferNoSchedule' }],
      kubelet: {
        systemReserved: { cpu: '200m', memory: '500Mi' },
        evictionHard: { 'memory.available': '300Mi' },
        podsPerCore: 10,
      },
    },
    training: { kind: 'karpenter', instanceTypes: ['c5n.9xlarge'], zones: ['us-east-1b'], efa: true, maxNodes: 2 },
    windows: { kind: 'karpenter', instanceTypes: ['m5.xlarge'], os: 'windows', maxNodes: 3 },
  },
  nodeOptions: {
    // No node goes before the run has counted it.
    sparse: { consolidateAfterSeconds: 3600 },
    capped: { consolidateAfterSeconds: 3600 },
    wide: {
      nodePool: {
        disruption: {
          consolidateAfter: 'Never',
          budgets: [{ nodes: '0', schedule: '0 9 * * mon-fri', duration: '8h' }],
        },
        template: {
          spec: {
            expireAfter: '720h',
            requirements: [{ key: 'karpenter.k8s.aws/instance-family', operator: 'NotIn', values: ['c6a'] }],
          },
        },
      },
      nodeClass: { detailedMonitoring: true },
    },
  },
} satisfies SizedClusterProps;
