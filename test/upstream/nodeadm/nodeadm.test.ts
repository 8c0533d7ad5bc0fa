// Gives our user data to the real nodeadm and kubelet. NODEADM is the path of a build of awslabs/amazon-eks-ami's.
// It uses the rig's tools, so run `npm run test:deploy` once before.
import { rootCertificates } from 'node:tls';
import type { ClusterSpec, NodeGroupSpec } from '../../../lib/plan';
import { build, CLUSTER, propsFor, SELF } from '../../constructs/nodes/support';
import { upstreamTest } from '../upstream-test';
import { expectKubeletsAsPlanned } from './as-planned';

interface Case {
  readonly group?: Partial<NodeGroupSpec>;
  readonly spec?: Partial<ClusterSpec>;
  readonly userData?: string[];
  readonly serviceCidr?: string;
  /** Beyond the comparison with the plan. */
  readonly kubelet: object;
}

const MARKED: Partial<NodeGroupSpec> = {
  labels: { 'example.com/team': 'data', empty: '' },
  taints: [
    { key: 'example.com/batch', value: 'yes', effect: 'NoSchedule' },
    { key: 'example.com/batch', effect: 'NoExecute' },
  ],
};

const OWN_CONFIG = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    config: { imageGCHighThresholdPercent: 90 }
    flags: [--node-labels=own=yes]
`;

const CASES: Record<string, Case> = {
  'a managed group': {
    group: MARKED,
    kubelet: { MaxPods: 29, KubeReserved: { cpu: '70m', memory: '574Mi' }, ClusterDNS: ['172.20.0.10'] },
  },
  'a self-managed group with prefixes': {
    group: { ...SELF, ...MARKED },
    spec: { cni: { ipMode: 'prefix' } },
    kubelet: { MaxPods: 110, KubeReserved: { memory: '1465Mi' } },
  },
  'a warm pool': { group: { ...SELF, ...MARKED, warmPool: { size: 2 } }, kubelet: { MaxPods: 29 } },
  'custom networking': { spec: { cni: { customNetworking: true } }, kubelet: { MaxPods: 20 } },
  IPv6: {
    spec: { cni: { ipMode: 'ipv6' } },
    serviceCidr: 'fd12:3456:789a::/108',
    kubelet: { MaxPods: 110, ClusterDNS: ['fd12:3456:789a::a'] },
  },
  'GPUs and local disks': {
    group: { instanceTypes: ['g5.12xlarge'], instanceStore: 'raid0' },
    kubelet: { KubeReserved: { cpu: '190m' }, labels: { 'k8s.amazonaws.com/accelerator': 'nvidia' } },
  },
  'the kubelet field': {
    group: {
      instanceTypes: ['r6i.xlarge'],
      kubelet: {
        kubeReserved: { cpu: '300m' },
        systemReserved: { cpu: '200m', memory: '500Mi' },
        evictionHard: { 'memory.available': '300Mi' },
        podsPerCore: 12,
      },
    },
    kubelet: { MaxPods: 48, KubeReserved: { cpu: '300m', memory: '783Mi', 'ephemeral-storage': '1Gi' } },
  },
  "a user's own script and NodeConfig": {
    group: MARKED,
    userData: ['#!/bin/bash\necho Grüße', OWN_CONFIG],
    kubelet: { ImageGCHighThresholdPercent: 90, labels: { own: 'yes' } },
  },
};

for (const [name, { group, spec, userData, serviceCidr = CLUSTER.serviceCidr, kubelet }] of Object.entries(CASES)) {
  const body = async (nodeadm: string) => {
    // kubelet wants a certificate that it can parse.
    const cluster = { ...CLUSTER, serviceCidr, certificateAuthority: btoa(rootCertificates[0]!) };
    const planned = propsFor(group, spec).plan.nodeGroups.workers!;
    const node = {
      group: planned,
      placement: planned.placements[0]!,
      type: planned.instanceTypes[0]!,
      userData: build(group, { cluster, userData }, spec).userData[0]!,
    };
    expect(await expectKubeletsAsPlanned(nodeadm, [node])).toMatchObject([kubelet]);
  };
  upstreamTest('NODEADM', `nodeadm gives kubelet the plan's settings for ${name}`, body, 5);
}
