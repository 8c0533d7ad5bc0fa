import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { imageIdOf } from '../../deploy/rig';
import type { Machine } from '../cluster/nodes';

/** Karpenter asks for the images of the API server's version, which is the rig's. */
const ARM_IMAGES = [
  'eks/optimized-ami/1.34/amazon-linux-2023/arm64/standard/recommended',
  'eks/optimized-ami/1.34/amazon-linux-2023/arm64/nvidia/recommended',
  'bottlerocket/aws-k8s-1.34/arm64/latest',
  'bottlerocket/aws-k8s-1.34-nvidia/arm64/latest',
].map((path) => imageIdOf(`/aws/service/${path}/image_id`));

function xml(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => xml({ item })).join('');
  if (typeof value !== 'object') return String(value);
  return Object.entries(value!)
    .map(([name, each]) => `<${name}>${xml(each)}</${name}>`)
    .join('');
}

/** The parameters of a call as nested objects, whose lists have the keys 1, 2 and so on. */
function nested(query: URLSearchParams): any {
  const root = {};
  for (const [path, value] of query) {
    const keys = path.split('.');
    keys.slice(0, -1).reduce((parent: any, key) => (parent[key] ??= {}), root)[keys.at(-1)!] = value;
  }
  return root;
}

const listOf = (list = {}): any[] => Object.values(list);

/** EC2's instances and images, in front of moto, which has no EKS images and takes no notice of a fleet's strategy. */
export class Fleet {
  /** Every instance ever launched, with its NodePool. */
  readonly launched: (Machine & { pool: string; spot: boolean; described: object })[] = [];
  /** The most instances that each NodePool ever had at once. */
  readonly peaks: Record<string, number> = {};
  /** Set to false, and EC2 has no Spot capacity of any type. */
  hasSpot = true;
  private readonly terminated = new Set<string>();
  private readonly templates = new Map<string, any>();

  get running() {
    return this.launched.filter(({ id }) => !this.terminated.has(id));
  }

  async serve(moto: string) {
    const server = createServer(async (request, response) => {
      const body = await text(request);
      const call = nested(new URLSearchParams(body));
      const answer = this.answer(call);
      if (answer) return response.end(xml({ [`${call.Action}Response`]: answer }));
      const headers = { authorization: request.headers.authorization! };
      const reply = await fetch(moto, { method: 'POST', headers, body: new URLSearchParams(body) });
      response.writeHead(reply.status).end(await reply.text());
    });
    server.keepAliveTimeout = 0;
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  /** Nothing, for a call that is left to moto. */
  private answer(call: any): object | undefined {
    const ids = listOf(call.InstanceId);
    switch (call.Action) {
      case 'CreateLaunchTemplate':
        return void this.templates.set(call.LaunchTemplateName, call.LaunchTemplateData);
      case 'CreateFleet':
        return this.launch(call);
      case 'DescribeImages': {
        const imagesSet = listOf(listOf(call.Filter)[0].Value).map((imageId) => ({
          imageId,
          name: imageId,
          creationDate: '2026-07-14T00:00:00.000Z',
          architecture: ARM_IMAGES.includes(imageId) ? 'arm64' : 'x86_64',
        }));
        return { imagesSet };
      }
      case 'DescribeInstances': {
        const asked = this.running.filter(({ id }) => ids.length === 0 || ids.includes(id));
        return { reservationSet: asked.map(({ described }) => ({ instancesSet: [described] })) };
      }
      case 'TerminateInstances':
        ids.forEach((id) => this.terminated.add(id));
        return { instancesSet: ids.map((instanceId) => ({ instanceId, currentState: { name: 'terminated' } })) };
      case 'CreateTags':
      case 'DescribeInstanceStatus':
      case 'DescribeSpotPriceHistory':
        return {};
      default:
        return undefined;
    }
  }

  /** An instant fleet. It takes the type with the least memory, which is the cheapest or near it. */
  private launch(call: any) {
    const memory = (choice: any) => instanceType(choice.InstanceType, {}).memoryMiB;
    const choices = listOf(call.LaunchTemplateConfigs).flatMap(({ LaunchTemplateSpecification, Overrides }) =>
      listOf(Overrides).map((override) => ({ ...override, ...LaunchTemplateSpecification })),
    );
    const [choice] = choices.sort((a, b) => memory(a) - memory(b));
    const { InstanceType: type, AvailabilityZone: zone, SubnetId: subnetId, ImageId: imageId } = choice;
    const template = this.templates.get(choice.LaunchTemplateName);
    const { TotalTargetCapacity, DefaultTargetCapacityType: lifecycle } = call.TargetCapacitySpecification;
    if (lifecycle === 'spot' && !this.hasSpot) {
      const errorSet = choices.map(({ InstanceType, AvailabilityZone, SubnetId }) => ({
        errorCode: 'InsufficientInstanceCapacity',
        errorMessage: 'There is no Spot capacity available that matches your request.',
        launchTemplateAndOverrides: {
          overrides: { instanceType: InstanceType, availabilityZone: AvailabilityZone, subnetId: SubnetId },
        },
      }));
      return { fleetId: 'fleet-1', errorSet };
    }
    const tagSet = listOf(listOf(call.TagSpecification)[0].Tag).map(({ Key, Value }) => ({ key: Key, value: Value }));
    const groups = template.SecurityGroupId ?? template.NetworkInterface[1].SecurityGroupId;
    const userData = Buffer.from(template.UserData, 'base64').toString();
    const interfaces = listOf(template.NetworkInterface).map((each) => each.InterfaceType);
    const instanceIds = Array.from({ length: Number(TotalTargetCapacity) }, () => {
      const id = `i-${this.launched.length.toString(16).padStart(17, '0')}`;
      const described = {
        ...{ instanceId: id, instanceType: type, imageId, subnetId, tagSet, launchTime: new Date().toISOString() },
        instanceState: { name: 'running' },
        placement: { availabilityZone: zone },
        groupSet: listOf(groups).map((groupId) => ({ groupId })),
        ...(lifecycle === 'spot' && { spotInstanceRequestId: 'sir-1' }),
      };
      const pool = tagSet.find(({ key }) => key === 'karpenter.sh/nodepool')!.value;
      this.launched.push({
        id,
        type,
        zone,
        pool,
        spot: lifecycle === 'spot',
        described,
        userData,
        interfaces,
      });
      this.peaks[pool] = Math.max(this.peaks[pool] ?? 0, this.running.filter((each) => each.pool === pool).length);
      return id;
    });
    const launchTemplateAndOverrides = { overrides: { instanceType: type, availabilityZone: zone, subnetId, imageId } };
    return {
      fleetId: 'fleet-1',
      fleetInstanceSet: [{ instanceIds, instanceType: type, lifecycle, launchTemplateAndOverrides }],
    };
  }
}
