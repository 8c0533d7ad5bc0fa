import { type Eni, type Instance, INSTANCE_ID, SUBNETS, ZONE } from './instance';

const fieldsOf = (eni: Eni): Record<string, string | undefined> => ({
  'interface-id': eni.id,
  'device-number': String(eni.device),
  'subnet-id': eni.subnet,
  'subnet-ipv4-cidr-block': `${SUBNETS[eni.subnet]}.0.0/16`,
  'vpc-id': 'vpc-1',
  'vpc-ipv4-cidr-blocks': Object.values(SUBNETS)
    .map((start) => `${start}.0.0/16`)
    .join('\n'),
  'security-group-ids': 'sg-1',
  'local-ipv4s': eni.ips.join('\n'),
  ...(eni.prefixes.length > 0 && { 'ipv4-prefix': eni.prefixes.join('\n') }),
});

/** What the instance metadata service has at a path. Unlike the real one, it follows EC2 without delay. */
export function answerMetadata(instance: Instance, path: string): string | undefined {
  if (path === '/latest/api/token') return 'token';
  if (path === '/latest/user-data') return instance.launch.userData;
  if (path === '/latest/dynamic/instance-identity/document') {
    const region = ZONE.slice(0, -1);
    return JSON.stringify({
      instanceId: INSTANCE_ID,
      instanceType: instance.launch.type,
      region,
      availabilityZone: ZONE,
    });
  }
  const primary = instance.history[0]!;
  const pages: Record<string, string | undefined> = {
    'placement/availability-zone': ZONE,
    'instance-id': INSTANCE_ID,
    'instance-type': instance.launch.type,
    'local-ipv4': primary.ips[0],
    mac: primary.mac,
    'network/interfaces/macs': instance.attached.map((eni) => `${eni.mac}/`).join('\n'),
  };
  for (const eni of instance.attached) {
    const [folder, fields] = [`network/interfaces/macs/${eni.mac}`, fieldsOf(eni)];
    pages[folder] = Object.keys(fields).join('\n');
    for (const [name, value] of Object.entries(fields)) pages[`${folder}/${name}`] = value;
  }
  return pages[path.replace('/latest/meta-data/', '')];
}
