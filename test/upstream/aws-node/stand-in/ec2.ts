import { setTimeout as sleep } from 'node:timers/promises';
import { ASSUMED_TIMING } from '../../../../lib/plan/node/ip-pool';
import { type Eni, type Instance, INSTANCE_ID, SUBNETS, ZONE } from './instance';

const { ec2Call, newEni } = ASSUMED_TIMING;

/** How long each action takes. These are the simulator's assumptions, so a trace cannot confirm them. */
const SECONDS: Record<string, number> = {
  AssignPrivateIpAddresses: ec2Call,
  UnassignPrivateIpAddresses: ec2Call,
  CreateNetworkInterface: ec2Call,
  AttachNetworkInterface: newEni - ec2Call,
  DetachNetworkInterface: ec2Call,
  DeleteNetworkInterface: ec2Call,
};

/** EC2's XML, in which a list is a run of `item` elements. No value here needs escaping. */
function xml(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `<item>${xml(item)}</item>`).join('');
  if (typeof value !== 'object' || value === null) return String(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return fields.map(([name, field]) => `<${name}>${xml(field)}</${name}>`).join('');
}

const ipSet = (ips: string[]) => ips.map((privateIpAddress) => ({ privateIpAddress }));
const prefixSet = (prefixes: string[]) => prefixes.map((ipv4Prefix) => ({ ipv4Prefix }));

const describe = (eni: Eni) => ({
  networkInterfaceId: eni.id,
  macAddress: eni.mac,
  subnetId: eni.subnet,
  interfaceType: 'interface',
  privateIpAddressesSet: ipSet(eni.ips).map((each, index) => ({ ...each, primary: index === 0 })),
  ipv4PrefixSet: prefixSet(eni.prefixes),
  connectionTrackingConfiguration:
    Object.keys(eni.conntrack).length === 0
      ? undefined
      : Object.fromEntries(Object.entries(eni.conntrack).map(([name, value]) => [lowerFirst(name), value])),
  attachment:
    eni.device === undefined
      ? undefined
      : { attachmentId: `${eni.id}-attach`, deviceIndex: eni.device, networkCardIndex: 0, deleteOnTermination: true },
});

const lowerFirst = (name: string) => name[0]!.toLowerCase() + name.slice(1);

/** The parameters below a name, such as the members of a list, by the rest of their names. */
const below = (query: URLSearchParams, name: string): Record<string, string> =>
  Object.fromEntries(
    [...query].flatMap(([key, value]) => (key.startsWith(`${name}.`) ? [[key.slice(name.length + 1), value]] : [])),
  );

/** Answers one call of the agent. Throws on any that it does not know, or that EC2 would refuse. */
export async function answerEc2(instance: Instance, query: URLSearchParams): Promise<string> {
  const action = query.get('Action')!;
  const list = (name: string) => Object.values(below(query, name));
  const named = (id = query.get('NetworkInterfaceId')!) => instance.enis.get(id)!;
  const assign = (eni: Eni) =>
    instance.assign(eni, Number(query.get('SecondaryPrivateIpAddressCount')), Number(query.get('Ipv4PrefixCount')));

  const actions: Record<string, () => unknown> = {
    DescribeNetworkInterfaces: () => ({
      networkInterfaceSet: (query.has('Filter.1.Name')
        ? instance.attached
        : list('NetworkInterfaceId').map((id) => named(id))
      ).map(describe),
    }),
    DescribeInstances: () => ({
      reservationSet: [
        {
          instancesSet: [
            {
              instanceId: INSTANCE_ID,
              privateDnsName: instance.launch.name,
              networkInterfaceSet: instance.attached.map(describe),
            },
          ],
        },
      ],
    }),
    DescribeSubnets: () => ({
      subnetSet: Object.keys(SUBNETS).map((subnetId) => ({
        subnetId,
        availabilityZone: ZONE,
        availableIpAddressCount: 60_000,
      })),
    }),
    CreateTags: () => ({}),
    ModifyNetworkInterfaceAttribute: () => ({}),
    CreateNetworkInterface: () => {
      const eni = instance.create(query.get('SubnetId')!, below(query, 'ConnectionTrackingSpecification'));
      assign(eni);
      return { networkInterface: describe(eni) };
    },
    AttachNetworkInterface: async () => {
      await instance.attach(named(), Number(query.get('DeviceIndex')));
      return { attachmentId: `${named().id}-attach` };
    },
    DetachNetworkInterface: () => instance.detach(named(query.get('AttachmentId')!.replace('-attach', ''))),
    DeleteNetworkInterface: () => void instance.enis.delete(named().id),
    AssignPrivateIpAddresses: () => {
      const { ips, prefixes } = assign(named());
      return { assignedPrivateIpAddressesSet: ipSet(ips), assignedIpv4PrefixSet: prefixSet(prefixes) };
    },
    UnassignPrivateIpAddresses: () => {
      const eni = named();
      eni.ips = eni.ips.filter((each) => !list('PrivateIpAddress').includes(each));
      eni.prefixes = eni.prefixes.filter((each) => !list('Ipv4Prefix').includes(each));
    },
  };
  if (!actions[action]) throw new Error(`The stand-in for EC2 does not know ${action}.`);
  await sleep(1000 * (SECONDS[action] ?? 0));
  return xml({ [`${action}Response`]: (await actions[action]()) ?? {} });
}
