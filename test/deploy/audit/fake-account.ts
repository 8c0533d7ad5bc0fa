import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export const ENDPOINT = 'https://prod.eks.invalid';
export const AUTHORITY = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
export const USER_DATA = Buffer.from('TOKEN=hunter2 --max-pods=20').toString('base64');

const items = (tag: string, ...bodies: string[]) => bodies.map((body) => `<${tag}>${body}</${tag}>`).join('');
const fields = (values: Record<string, unknown>) =>
  Object.entries(values)
    .map(([key, value]) => items(key, String(value)))
    .join('');

const eni = (last: number, more: Record<string, unknown>) =>
  fields({ networkInterfaceId: `eni-${last}`, subnetId: 'subnet-a', privateIpAddress: `10.0.0.${last}`, ...more });
const attached = (instanceId: string) => ({ status: 'in-use', attachment: fields({ instanceId, deviceIndex: 0 }) });

const SCALING_GROUP = fields({
  ...{ AutoScalingGroupName: 'own', MinSize: 1, MaxSize: 3, VPCZoneIdentifier: 'subnet-a' },
  LaunchTemplate: fields({ LaunchTemplateId: 'lt-1', Version: 2 }),
  Tags: items('member', fields({ Key: 'kubernetes.io/cluster/prod' }), fields({ Key: 'owner', Value: 'hunter2' })),
  WarmPoolConfiguration: fields({ MinSize: 1 }),
});

const NEWER_TYPE = fields({
  ...{ instanceType: 'm99g.large', hypervisor: 'nitro', vCpuInfo: fields({ defaultVCpus: 2 }) },
  memoryInfo: fields({ sizeInMiB: 8192 }),
  processorInfo: fields({ supportedArchitectures: items('item', 'arm64') }),
  networkInfo: fields({
    ipv4AddressesPerInterface: 20,
    networkCards: items('item', fields({ networkCardIndex: 0, maximumNetworkInterfaces: 3 })),
  }),
});

/** The pages of each answer, by IAM action. Text is XML. */
const PAGES: Record<string, (object | string)[]> = {
  'eks:DescribeCluster': [
    {
      cluster: {
        ...{ name: 'prod', version: '1.35', endpoint: ENDPOINT, resourcesVpcConfig: { vpcId: 'vpc-1' } },
        certificateAuthority: { data: Buffer.from(AUTHORITY).toString('base64') },
      },
    },
  ],
  'eks:DescribeAddon': [{ addon: { configurationValues: 'env: { WARM_ENI_TARGET: "2", PROXY: hunter2 }' } }],
  'eks:ListNodegroups': [{ nodegroups: [] }, { nodegroups: ['web'] }],
  'eks:DescribeNodegroup': [
    {
      nodegroup: {
        nodegroupName: 'web',
        instanceTypes: ['m5.large'],
        subnets: ['subnet-a'],
        scalingConfig: { minSize: 1, maxSize: 2 },
      },
    },
  ],
  'autoscaling:DescribeAutoScalingGroups': [
    items('AutoScalingGroups', items('member', fields({ AutoScalingGroupName: 'unrelated', MaxSize: 999 }))),
    items('AutoScalingGroups', items('member', SCALING_GROUP)),
  ],
  'autoscaling:DescribeWarmPool': [items('Instances', items('member', fields({ InstanceId: 'i-0b' })))],
  'autoscaling:DescribeScheduledActions': [
    items('ScheduledUpdateGroupActions', items('member', fields({ ScheduledActionName: 'day', MaxSize: 5 }))),
  ],
  'autoscaling:DescribePolicies': [''],
  'ec2:DescribeInstanceTypes': ['', items('instanceTypeSet', items('item', NEWER_TYPE))],
  'ec2:DescribeLaunchTemplateVersions': [
    items(
      'launchTemplateVersionSet',
      items('item', fields({ launchTemplateData: fields({ instanceType: 'm5.large', userData: USER_DATA }) })),
    ),
  ],
  'ec2:DescribeSubnets': [
    '',
    items(
      'subnetSet',
      items(
        'item',
        fields({
          ...{ subnetId: 'subnet-a', vpcId: 'vpc-1', availabilityZone: 'us-east-1a', cidrBlock: '10.0.0.0/20' },
          // The reserved /24 counts whole, and the prefix inside it not again. Four primary IPs lie outside it.
          availableIpAddressCount: 4091 - 256 - 4,
          tagSet: items('item', fields({ key: 'karpenter.sh/discovery', value: 'prod' })),
        }),
      ),
    ),
  ],
  'ec2:GetSubnetCidrReservations': [
    items('subnetIpv4CidrReservationSet', items('item', fields({ cidr: '10.0.8.0/24', reservationType: 'prefix' }))),
  ],
  'ec2:DescribeNetworkInterfaces': [
    items(
      'networkInterfaceSet',
      items(
        'item',
        eni(4, { ...attached('i-0a'), ipv4PrefixSet: items('item', fields({ ipv4Prefix: '10.0.8.16/28' })) }),
      ),
    ),
    items(
      'networkInterfaceSet',
      items(
        'item',
        eni(5, attached('i-0b')),
        eni(6, { description: 'ELB app/hunter2' }),
        eni(7, { description: 'aws-K8S-i-0c', status: 'available' }),
      ),
    ),
  ],
};

function actionOf(path: string, form: URLSearchParams) {
  const action = form.get('Action');
  if (action) return `${form.get('Version') === '2011-01-01' ? 'autoscaling' : 'ec2'}:${action}`;
  const [, , , kind, name] = path.split('/');
  if (kind === 'node-groups') return name ? 'eks:DescribeNodegroup' : 'eks:ListNodegroups';
  return kind ? 'eks:DescribeAddon' : 'eks:DescribeCluster';
}

/** EKS, EC2 and Auto Scaling on loopback. `failures` lists the error codes that an action answers with first. */
export async function fakeAccount() {
  const calls: string[] = [];
  const failures: Record<string, string[]> = {};
  const server = createServer(async (request, response) => {
    const url = new URL(request.url!, 'http://127.0.0.1');
    const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
    const action = actionOf(url.pathname, form);
    const [service, name] = action.split(':');
    calls.push(action);
    const Code = failures[action]?.shift();
    if (Code) {
      const error = items('Error', fields({ Code, Message: 'arn:aws:iam::1:user/hunter2 may not' }));
      const xml = service === 'ec2' ? items('Response', items('Errors', error)) : items('ErrorResponse', error);
      return response.writeHead(400, { 'x-amzn-errortype': Code }).end(service === 'eks' ? '{}' : xml);
    }
    const index = Number(form.get('NextToken') ?? url.searchParams.get('nextToken'));
    // The first page's ENI stands for a managed instance's, which EC2 hides unless it is asked for.
    const hidden = name === 'DescribeNetworkInterfaces' && index === 0 && !form.has('IncludeManagedResources');
    const page = hidden ? '' : PAGES[action]![index]!;
    const nextToken = index + 1 < PAGES[action]!.length ? String(index + 1) : undefined;
    if (typeof page === 'object') return response.end(JSON.stringify({ ...page, nextToken }));
    const body = page + (nextToken ? items(service === 'ec2' ? 'nextToken' : 'NextToken', nextToken) : '');
    response.end(items(`${name}Response`, service === 'ec2' ? body : items(`${name}Result`, body)));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    failures,
    close: () => server.close(),
  };
}

/** Answers from the files beside it: RESOURCE[TOKEN].json, or once from RESOURCE[TOKEN].error. It logs its arguments. */
export const KUBECTL = `#!/usr/bin/env bash
cd "\${0%/*}"
echo "$*" >> log
[ "$1" = config ] && exec cat config.json
path=\${3%%\\?*}
token=; [[ $3 = *continue=* ]] && token=\${3##*continue=}
file=\${path##*/}$token
[ -f "$file.error" ] && { cat "$file.error" >&2; rm "$file.error"; exit 1; }
[ -f "$file.json" ] && exec cat "$file.json"
echo 'Error from server (NotFound): the server could not find the requested resource' >&2
exit 1
`;
