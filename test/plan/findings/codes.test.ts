import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FINDINGS } from '../../../lib/plan/finding-codes';
import { edited, withGroup } from '../../support/lock';
import { codes, findingOf, onSubnets, planGroup, planOf, specOf, STOCK, ZONES } from '../../support/specs';

const cni = (settings: object, type = 'm5.large', group = {}) => planGroup(type, group, { cni: settings });
const network = (settings: object, rest = {}) => planGroup('m5.large', {}, { network: settings, ...rest });
const pool = (warmPool: object, group = {}, type = 'm5.large') =>
  planGroup(type, { kind: 'self-managed', warmPool: { size: 10, ...warmPool }, ...group });
const sparse = (maxNodes: number, rest = {}) =>
  planGroup('m5.large', { maxNodes, expectedPods: 4, maxUnavailable: 2 }, rest);
const beside = (expectedPods: number) =>
  planOf({
    workers: { instanceTypes: ['m5.large'], maxNodes: 450, expectedPods: 4 },
    dense: { instanceTypes: ['r5.8xlarge'], maxNodes: 5, expectedPods },
  });
const managedGroups = (count: number) =>
  planOf(
    Object.fromEntries([...Array(count).keys()].map((i) => [`g${i}`, { instanceTypes: ['m5.large'], maxNodes: 3 }])),
  );
const twoInAZone = {
  zones: [ZONES[0]],
  network: { subnets: ['10.0.0.0/24', '10.0.1.0/24'].map((cidr) => ({ zone: ZONES[0], cidr })) },
};
const crowded = () =>
  planOf({
    a: { instanceTypes: ['m5.large'], maxNodes: 1200, maxUnavailable: 2 },
    b: { instanceTypes: ['m5.large'], maxNodes: 1300, kind: 'self-managed' },
  });
const xlarges = [...'mcr'].flatMap((c) =>
  ['5', '5a', '5ad', '5d', '5n', '6a', '6i', '6id'].map((f) => `${c}${f}.xlarge`),
);

const deployed = specOf({ g: { instanceTypes: ['m5.large'], maxNodes: 20 } }, { cni: STOCK, zones: ZONES.slice(0, 2) });
const inOneSubnet = { ...deployed, ...onSubnets(['10.0.0.0/22']) };
const afterEdit = (fields: object) => edited(inOneSubnet, withGroup(inOneSubnet, 'g', fields));
const thirdZone = (maxNodes: number) => edited(deployed, { ...withGroup(deployed, 'g', { maxNodes }), zones: ZONES });

// Each row: the code, what its message or fix must say, an input that has it, and a near one that has not.
const CASES: [string, RegExp, () => any, () => any][] = [
  ['lock-stale', /eks-headroom lock/, () => afterEdit({ maxNodes: 21 }), () => afterEdit({})],
  ['limits-held', /us-east-1a has 10 and not 7/, () => thirdZone(21), () => thirdZone(30)],
  [
    'version-skew',
    /'1.33'/,
    () => cni({}, 'm5.large', { kubernetesVersion: '1.32' }),
    () => cni({}, 'm5.large', { kubernetesVersion: '1.33' }),
  ],
  [
    'version-skew',
    /newer/,
    () => cni({}, 'm5.large', { kubernetesVersion: '1.37' }),
    () => cni({}, 'm5.large', { kubernetesVersion: '1.36' }),
  ],
  [
    'extended-support',
    /bills extra/,
    () => planGroup('m5.large', {}, { kubernetesVersion: '1.34' }),
    () => planGroup('m5.large', {}, { kubernetesVersion: '1.35' }),
  ],
  [
    'max-pods-cut',
    // A d3en.xlarge has 4 ENIs of 3 IPs, and an m5.xlarge 4 of 15.
    /d3en.xlarge cut it from 58 to 10\./,
    () => planGroup(['m5.xlarge', 'm6i.xlarge', 'd3en.xlarge']),
    () => planGroup(['m5.xlarge', 'm6i.xlarge', 'd3en.xlarge'], { maxPods: 10 }),
  ],
  // 48 batches of 10 minutes are 8 hours.
  [
    'slow-roll',
    /maxUnavailable: 2\b/,
    () => planGroup('m5.large', { maxNodes: 3 * 49, maxUnavailable: 1 }),
    () => planGroup('m5.large', { maxNodes: 3 * 48, maxUnavailable: 1 }),
  ],
  [
    'slow-roll',
    /25 hours.*maxUnavailable: 4\b/,
    () => planGroup('m5.large', { maxNodes: 450, maxUnavailable: 1 }),
    () => planGroup('m5.large', { maxNodes: 450 }),
  ],
  ['subnet-exhausted', /251/, () => sparse(7, onSubnets(['10.0.0.0/24'])), () => sparse(6, onSubnets(['10.0.0.0/24']))],
  [
    'prefixes-exhausted',
    /62 free/,
    () => sparse(6, { ...onSubnets(['10.0.0.0/22']), cni: { ipMode: 'prefix' } }),
    () => sparse(5, { ...onSubnets(['10.0.0.0/22']), cni: { ipMode: 'prefix' } }),
  ],
  [
    'subnet-size-unknown',
    /a \/24 or larger/,
    () => sparse(6, onSubnets([undefined!], { id: 'subnet-1' })),
    () => sparse(6, onSubnets(['10.0.0.0/24'])),
  ],
  [
    'no-room-for-pods',
    /11 DaemonSets fill max-pods 11 on m5.large.*maxPods: 12/,
    () => planGroup('m5.large', { maxPods: 11, daemons: { hostNetwork: 9, podNetwork: 2 } }),
    () => planGroup('m5.large', { maxPods: 12, daemons: { hostNetwork: 9, podNetwork: 2 } }),
  ],
  [
    'no-instance-store',
    /m5.large/,
    () => planGroup(['m5d.large', 'm5.large'], { instanceStore: 'raid0' }),
    () => planGroup(['m5d.large', 'm5.large'], { instanceStore: 'raid0', kind: 'karpenter' }),
  ],
  [
    'from-zero-tag-unknown',
    /pod-eni.*securityGroupPods.*9 on m5.large/,
    () => cni({ podSecurityGroups: true }),
    () => cni({ podSecurityGroups: true }, 'm5.large', { securityGroupPods: 9 }),
  ],
  [
    'from-zero-tag-unknown',
    /pod-eni/,
    // 200 nodes of over 200 IPs each overflow a zone's first subnet, and the group in the second starts empty.
    () => cni({ podSecurityGroups: true }, 'm5.4xlarge', { minNodes: 3, maxNodes: 600 }),
    () => cni({ podSecurityGroups: true }, 'm5.4xlarge', { minNodes: 3, maxNodes: 6 }),
  ],
  ['from-zero-tag-unknown', /dl1.24xlarge/, () => planGroup('dl1.24xlarge'), () => planGroup('g4ad.xlarge')],
  [
    'karpenter-huge-pages',
    /7,922 MiB.*hugepages-2Mi/,
    () => planGroup('c5n.9xlarge', { kind: 'karpenter', efa: true }),
    () => planGroup('c5n.9xlarge', { efa: true }),
  ],
  [
    'karpenter-fractional-gpu',
    /g6f.xlarge/,
    () => planGroup('g6f.xlarge', { kind: 'karpenter' }),
    () => planGroup('g6f.xlarge'),
  ],
  [
    'bottlerocket-cluster-name',
    /63 characters/,
    () => planGroup('m5.large', { os: 'bottlerocket' }, { name: 'a'.repeat(64) }),
    () => planGroup('m5.large', { os: 'bottlerocket' }, { name: 'a'.repeat(63) }),
  ],
  [
    'spare-nodes-cost',
    /1,460 instance-hours.*stopped warm pool/,
    () => planGroup('m5.large', { spareNodes: 2 }),
    () => planGroup('m5.large', { spareNodes: 0 }),
  ],
  ['total-nodes-capped', /by hand.*--max-nodes-total=8/, () => sparse(10, { maxTotalNodes: 8 }), () => sparse(10)],
  [
    'total-nodes-karpenter',
    /all 10 running, it stops at 5/,
    () => planGroup('m5.large', { kind: 'karpenter' }, { maxTotalNodes: 15 }),
    () => sparse(10, { maxTotalNodes: 15 }),
  ],
  ['total-nodes-that-fit', /add up to 2,500 nodes/, crowded, () => sparse(2500)],
  ['cidrs-unpinned', /10.1.0.0/, () => sparse(1630), () => sparse(1629)],
  ['placements-unpinned', /no room for 1 node,.*'us-east-1a-2': 1 }/, () => sparse(1630), () => sparse(1629)],
  ['subnet-discovery', /role\/cni/, () => sparse(1, twoInAZone), () => sparse(1, onSubnets(['10.0.0.0/24']))],
  [
    'subnet-exhausted',
    /cannot keep 16,380/,
    () => network({ spareAddresses: 16380 }),
    () => network({ spareAddresses: 16000 }),
  ],
  [
    'node-pool-surge',
    /every Spot node at once/,
    // 150 nodes of 60 IPs, with their replacements, are more than a /18 holds.
    () => planGroup('m5.xlarge', { kind: 'karpenter', capacityType: 'spot', maxNodes: 150 }),
    () => planGroup('m5.xlarge', { kind: 'karpenter', capacityType: 'spot', maxNodes: 100 }),
  ],
  [
    'karpenter-idle-pools',
    /never launch: m5.xlarge.*maxNodes: 2/,
    () => planGroup(['m5.large', 'm5.xlarge'], { kind: 'karpenter', maxNodes: 1 }),
    () => planGroup(['m5.large', 'm5.xlarge'], { kind: 'karpenter', maxNodes: 2 }),
  ],
  [
    'full-node-no-spare',
    /unusable for 30 s.*maxPods: 25/,
    () => planGroup('m5.large', { expectedPods: 25 }),
    () => planGroup('m5.large', { expectedPods: 24 }),
  ],
  [
    'slower-than-stock',
    /group "g" takes \d+ s longer/,
    () => cni({ warmIpTarget: 2, minimumIpTarget: 6 }, 'r5.8xlarge', { expectedPods: 150 }),
    () => cni({ warmIpTarget: 2, minimumIpTarget: 8 }, 'r5.8xlarge', { expectedPods: 4 }),
  ],
  ['target-ignored', /none to choose/, () => cni({ ...STOCK, tuning: 'balanced' }), () => cni({ tuning: 'balanced' })],
  // The first ENI of an m5.large has 9 secondary IPs. Stopping there saves the second ENI's 10, on 450 nodes.
  ['per-group-saves', /hold 10,050 IPs.*cni.perGroup: true/, () => beside(150), () => beside(4)],
  // A /18 holds 502 nodes at 32 IPs: 30 for pods, on two ENIs.
  [
    'max-pods-takes-blocks',
    /4 CIDR blocks.*maxPods: 29\b/,
    () => planGroup('r5.4xlarge', { maxNodes: 1500, expectedPods: 4 }),
    () => planGroup('r5.4xlarge', { maxNodes: 1500, expectedPods: 60 }),
  ],
  ['control-plane-shared', /5 free/, () => sparse(6, onSubnets(['10.0.0.0/24'])), () => sparse(6)],
  [
    'control-plane-room',
    /6 free IPs/,
    () => sparse(6, onSubnets(['10.0.0.0/24'], { usedAddresses: 6 })),
    () => sparse(6, onSubnets(['10.0.0.0/24'], { usedAddresses: 5 })),
  ],
  [
    'control-plane-zones',
    /two zones/,
    () => sparse(1, { zones: ZONES.slice(0, 1) }),
    () => sparse(1, { zones: ZONES.slice(0, 2) }),
  ],
  [
    'zone-refused',
    /use1-az3/,
    () => network({ zoneIds: { 'us-east-1b': 'use1-az3' } }),
    () => network({ zoneIds: { 'us-east-1c': 'use1-az3' } }),
  ],
  [
    'zone-refused',
    /Local/,
    () => sparse(1, { zones: ['us-east-1a', 'us-east-1-bos-1a'] }),
    () => sparse(1, { zones: ['us-gov-west-1a', 'us-gov-west-1b'] }),
  ],
  [
    'cidr-association',
    /192.168/,
    () => network({ cidrs: ['10.0.0.0/16', '192.168.0.0/16'] }),
    () => network({ cidrs: ['10.0.0.0/16', '100.64.0.0/16'] }),
  ],
  [
    'cidr-association',
    /10.0.0.0/,
    () => network({ cidrs: ['10.1.0.0/16', '10.0.0.0/16'] }),
    () => network({ cidrs: ['10.2.0.0/16', '10.0.0.0/16'] }),
  ],
  [
    'cidr-association',
    /172.31/,
    () => network({ cidrs: ['172.16.0.0/16', '172.31.0.0/16'] }),
    () => network({ cidrs: ['172.31.0.0/16', '172.16.0.0/16'] }),
  ],
  [
    'cidr-association',
    /198.19/,
    () => network({ podCidrs: ['198.19.0.0/16'] }, { cni: { customNetworking: true } }),
    () => cni({ customNetworking: true }),
  ],
  [
    'cidr-association',
    /does not add 10.5/,
    () => network({ cidrs: ['100.64.0.0/16', '10.5.0.0/16'] }),
    () => network({ cidrs: ['100.64.0.0/16'] }, { cni: { customNetworking: true } }),
  ],
  [
    'cidr-association',
    /no VPC/,
    () => network({ cidrs: ['169.254.0.0/16'] }),
    () => network({ cidrs: ['198.19.0.0/16'] }),
  ],
  [
    'cidr-docker-range',
    /Docker/,
    () => network({ cidrs: ['172.17.0.0/16'] }),
    () => network({ cidrs: ['172.18.0.0/16'] }),
  ],
  [
    'service-cidr-overlap',
    /172.20.0.0\/16/,
    () => network({ serviceCidr: '10.0.0.0/20' }),
    () => network({ cidrs: ['10.100.0.0/16'] }),
  ],
  [
    'quota-vpc-blocks',
    /vpcBlocks: 6/,
    () => sparse(9000),
    () => sparse(9000, { network: { quotas: { vpcBlocks: 6 } } }),
  ],
  ['quota-enis', /quota is 5,000/, () => sparse(5100), () => sparse(4500)],
  // A full m5.4xlarge costs 123 units, so 520 of them, the surge of 12 included, stay below 64,000.
  [
    'quota-address-usage',
    /64,083/,
    () => cni(STOCK, 'm5.4xlarge', { maxNodes: 509, maxUnavailable: 2 }),
    () => cni(STOCK, 'm5.4xlarge', { maxNodes: 508, maxUnavailable: 2 }),
  ],
  ['quota-managed-groups', /needs 33/, () => managedGroups(11), () => managedGroups(10)],
  ['quota-group-nodes', /451/, () => sparse(1351), () => sparse(1350)],
  [
    'mode-unsupported',
    /custom networking/,
    () => cni({ ipMode: 'ipv6', customNetworking: true }),
    () => cni({ ipMode: 'ipv6' }),
  ],
  ['mode-unsupported', /Xen/, () => cni({ ipMode: 'ipv6' }, 'm4.large'), () => cni({ ipMode: 'ipv6' }, 'm5.metal')],
  [
    'mode-unsupported',
    /Windows/,
    () => cni({ ipMode: 'ipv6' }, 'm5.large', { os: 'windows' }),
    () => cni({ ipMode: 'prefix' }, 'm5.large', { os: 'windows' }),
  ],
  [
    'windows-ignores-mode',
    /customNetworking/,
    () => cni({ customNetworking: true }, 'm5.large', { os: 'windows' }),
    () => cni({}, 'm5.large', { os: 'windows' }),
  ],
  ['no-pod-eni', /hpc6id/, () => cni({ customNetworking: true }, 'hpc6id.32xlarge'), () => cni({}, 'hpc6id.32xlarge')],
  [
    'prefix-on-xen',
    /m4.large/,
    () => cni({ ipMode: 'prefix' }, 'm4.large'),
    () => cni({ ipMode: 'prefix' }, 'm5.metal'),
  ],
  [
    'prefix-sparse',
    /170 IPs/,
    () => sparse(10, { cni: { ipMode: 'prefix' } }),
    () => cni({ ipMode: 'prefix' }, 'm5.large', { expectedPods: 40 }),
  ],
  [
    'no-trunk',
    /t3.medium/,
    () => cni({ podSecurityGroups: true }, 't3.medium'),
    () => cni({ podSecurityGroups: true }),
  ],
  [
    'cni-version',
    /v1.9.0/,
    () => cni({ ipMode: 'prefix', version: 'v1.8.0' }),
    () => cni({ ipMode: 'prefix', version: 'v1.10.0' }),
  ],
  [
    'cni-version',
    /bare metal/,
    () => cni({ ipMode: 'prefix', version: 'v1.10.0' }, 'm5.metal'),
    () => cni({ ipMode: 'prefix', version: 'v1.11.0' }, 'm5.metal'),
  ],
  [
    'minimum-without-warm',
    /warmIpTarget: 2/,
    () => cni({ minimumIpTarget: 10, warmIpTarget: 0 }),
    () => cni({ minimumIpTarget: 10, warmIpTarget: 1 }),
  ],
  ['warm-without-minimum', /minimumIpTarget: 7/, () => sparse(9, { cni: { warmIpTarget: 3 } }), () => sparse(9)],
  [
    'target-ignored',
    /WARM_PREFIX_TARGET when/,
    () => cni({ ipMode: 'prefix', warmIpTarget: 2, warmPrefixTarget: 1 }),
    () => cni({ ipMode: 'prefix', warmPrefixTarget: 1 }),
  ],
  ['target-ignored', /with IPv6/, () => cni({ ipMode: 'ipv6', warmIpTarget: 2 }), () => cni(STOCK)],
  ['target-exceeds-node', /=30 is more than the 27/, () => cni({ warmIpTarget: 30 }), () => cni({ warmIpTarget: 27 })],
  ['warm-eni-zero', /once a minute/, () => cni({ warmEniTarget: 0 }), () => cni(STOCK)],
  [
    'prefix-targets-zero',
    /exits/,
    () => cni({ ipMode: 'prefix', warmPrefixTarget: 0 }),
    () => cni({ ipMode: 'prefix', warmPrefixTarget: 0, warmIpTarget: 1 }),
  ],
  [
    'warm-below-churn',
    /need 14 free/,
    () => cni(STOCK, 'm5.large', { podChurnPerMinute: 24 }),
    () => cni({ warmIpTarget: 14, minimumIpTarget: 14 }, 'm5.large', { podChurnPerMinute: 24 }),
  ],
  [
    'churn-margin',
    /8 spare/,
    () => cni(STOCK, 'm5.4xlarge', { podChurnPerMinute: 17 }),
    () => cni(STOCK, 'm5.4xlarge', { podChurnPerMinute: 16 }),
  ],
  ['ec2-throttling', /1,800 Assign/, () => sparse(450, { cni: { warmIpTarget: 1 } }), () => sparse(450)],
  [
    'max-pods-exceeds-addresses',
    /maxPods: 29/,
    () => planGroup('m5.large', { maxPods: 30 }),
    () => planGroup('m5.large', { maxPods: 29 }),
  ],
  [
    'expected-pods-exceed-max',
    /12 nodes hold 324, not 504/,
    () => planGroup('m5.large', { maxNodes: 12, expectedPods: 42 }),
    () => planGroup('m5.large', { expectedPods: 27 }),
  ],
  [
    'reserved-memory',
    /1,465 of the 1,024/,
    () => cni({ ipMode: 'ipv6' }, 't3.micro'),
    () => cni({ ipMode: 'prefix' }, 't3.micro'),
  ],
  [
    'reserved-memory-high',
    /maxPods: 69/,
    () => cni({ ipMode: 'prefix' }, 't3.small'),
    () => cni({ ipMode: 'prefix' }, 't3.medium'),
  ],
  ['no-image', /a1.large/, () => planGroup('a1.large'), () => planGroup('a1.large', { os: 'bottlerocket' })],
  ['no-image', /windows/, () => planGroup('m7g.large', { os: 'windows' }), () => planGroup('m7g.large')],
  [
    'mixed-images',
    /m7g.large/,
    () => planGroup(['m7i.large', 'm7g.large']),
    () => planGroup(['m7i.large', 'm7g.large'], { kind: 'karpenter' }),
  ],
  ['mixed-sizes', /c5.large/, () => planGroup(['m5.large', 'c5.large']), () => planGroup(['m5.large', 'm6i.large'])],
  ['too-many-types', /20 types, not 24/, () => planGroup(xlarges), () => planGroup(xlarges, { kind: 'self-managed' })],
  [
    'selector-unpinned',
    /\['m5.large'\]/,
    () => planGroup({ families: ['m5'], vcpus: { max: 2 } }),
    () => planGroup('m5.large'),
  ],
  [
    'selector-newer-types',
    /leaves them out: m9g\..*catalog refresh/,
    () => planGroup({ families: ['m7g', 'm9g'], architectures: ['arm64'] }, { kind: 'karpenter' }),
    () => planGroup({ families: ['m7g'], architectures: ['arm64'] }, { kind: 'karpenter' }),
  ],
  [
    'selector-skips-types',
    /m4.large/,
    () => planGroup({ families: ['m4', 'm5'], vcpus: { max: 2 } }),
    () => planGroup({ families: ['m4'], vcpus: { max: 2 } }, { conntrack: false }),
  ],
  [
    'conntrack-on-xen',
    /m4.large/,
    () => planGroup('m4.large', { conntrack: { udpSeconds: 40 } }),
    () => planGroup('m4.large'),
  ],
  ['conntrack-left-out', /m4.large/, () => planGroup('m4.large'), () => planGroup('m4.large', { conntrack: false })],
  [
    'conntrack-not-copied',
    /v1.22.0/,
    () => cni({ version: 'v1.22.0-eksbuild.1' }),
    () => cni({ version: 'v1.21.2-eksbuild.1' }),
  ],
  ['conntrack-not-copied', /v1.21.1/, () => cni({ version: 'v1.21.1' }), () => cni({ version: 'v1.22.1' })],
  [
    'conntrack-defaults-differ',
    /350 s on c8i.large.*432,000 s on m5.large/,
    () => planGroup(['c8i.large', 'm5.large'], { conntrack: false }),
    () => planGroup(['m8g.large', 'm7g.large'], { conntrack: false }),
  ],
  ['warm-pool-unsupported', /replaces the group/, () => pool({}, { kind: 'managed' }), () => pool({})],
  [
    'warm-pool-unsupported',
    /Karpenter has no.*self-managed/,
    () => pool({}, { kind: 'karpenter' }),
    () => pool({ state: 'running' }),
  ],
  ['warm-pool-unsupported', /Spot/, () => pool({}, { capacityType: 'spot' }), () => pool({}, { os: 'bottlerocket' })],
  [
    'warm-pool-unsupported',
    /pull images/,
    () => pool({ prePullImages: ['nginx'] }, { os: 'bottlerocket' }),
    () => pool({ prePullImages: ['nginx'] }),
  ],
  [
    'warm-pool-unsupported',
    /m5.2xlarge/,
    () => pool({ state: 'hibernated' }, { os: 'windows' }, 'm5.2xlarge'),
    () => pool({ state: 'hibernated' }, {}, 'm5.2xlarge'),
  ],
  [
    'warm-pool-unsupported',
    /g5.xlarge/,
    () => pool({ state: 'hibernated' }, {}, 'g5.xlarge'),
    () => pool({}, {}, 'g5.xlarge'),
  ],
  [
    'karpenter-drops-types',
    /m5.metal/,
    () => planGroup(['m5.large', 'm5.metal'], { kind: 'karpenter' }),
    () => planGroup(['m5.large', 'm5.metal']),
  ],
  [
    'karpenter-drops-types',
    /m4.large/,
    () => planGroup({ families: ['m4', 'm5'], vcpus: { max: 2 } }, { kind: 'karpenter' }),
    () => planGroup(['m4.large'], { kind: 'karpenter' }),
  ],
  [
    'karpenter-no-types',
    /m5.metal/,
    () => planGroup('m5.metal', { kind: 'karpenter' }),
    () => planGroup('m5.metal', { kind: 'karpenter', conntrack: false }),
  ],
  [
    'karpenter-pools',
    /pods29: 5 nodes, pods58: 5 nodes.*a maxPods that all of its types can serve/,
    () => planGroup(['m5.large', 'm5.xlarge'], { kind: 'karpenter' }),
    () => planGroup(['m5.large', 'm5.xlarge'], { kind: 'karpenter', maxPods: 29 }),
  ],
  [
    'efa-unsupported',
    /no EFA for m5.large/,
    () => planGroup('m5.large', { efa: true }),
    () => planGroup('c5n.9xlarge', { efa: true }),
  ],
  [
    'efa-several-zones',
    /shared among 3/,
    () => planGroup('c5n.9xlarge', { efa: true }),
    () => planGroup('c5n.9xlarge', { efa: true, zones: ['us-east-1a'] }),
  ],
  [
    'gpu-device-plugin',
    /nvidia-device-plugin/,
    () => planGroup('g5.xlarge'),
    () => planGroup('g5.xlarge', { os: 'bottlerocket' }),
  ],
  [
    'nat-idle-timeout',
    /after 350 s/,
    () => planGroup('m5.large', { conntrack: { tcpEstablishedSeconds: 3600 } }),
    () => planGroup('m5.large', { conntrack: { tcpEstablishedSeconds: 300 } }),
  ],
  [
    'load-balancer-room',
    /spareAddresses: 8/,
    () => planGroup('t3.small', { maxNodes: 120 }, { network: { cidrs: ['10.0.0.0/21'] } }),
    () => planGroup('t3.small', { maxNodes: 117 }, { network: { cidrs: ['10.0.0.0/21'] } }),
  ],
  [
    'local-zone-managed',
    /us-east-1-bos-1a/,
    () => planGroup('m5.large', {}, { zones: ['us-east-1a', 'us-east-1b', 'us-east-1-bos-1a'] }),
    () => planGroup('m5.large'),
  ],
];

test.each(CASES)('%s says %s', (code, says, has, hasNot) => {
  const { message, fix } = findingOf(has(), code);
  expect(`${message} ${fix}`).toMatch(says);
  expect(`${message} ${fix}`).not.toMatch(/undefined|NaN|Infinity/);
  expect(codes(hasNot())).not.toContain(code);
});

test('every code has a case', () => {
  expect([...new Set(CASES.map(([code]) => code))].sort()).toEqual(Object.keys(FINDINGS).sort());
});

test('an ordinary cluster has no finding', () => {
  const system = { instanceTypes: ['m7i.large'], minNodes: 3, maxNodes: 6, expectedPods: 15 };
  const workers = { instanceTypes: ['m5.large'], maxNodes: 450, expectedPods: 4 };
  expect(planOf({ system, workers }).findings).toEqual([]);
});

test('the manual lists every code with its severity and meaning', () => {
  const rows = readFileSync(join(__dirname, '../../../docs/api.md'), 'utf8').matchAll(
    /^\| `([\w-]+)` +\| (\w+)(, final)? +\| (.*?) +\|$/gm,
  );
  const listed = [...rows].map(([, code, severity, final, meaning]) => [
    code,
    { severity, meaning, fatal: final ? true : undefined },
  ]);
  expect(Object.fromEntries(listed)).toEqual(FINDINGS);
});
