import { CreateAutoScalingGroupCommand, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import * as ec2 from '@aws-sdk/client-ec2';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { parse } from 'yaml';
import { formatCidr, parseCidr } from '../../../lib/plan/util/cidr';
import type { Rig } from '../rig';

export interface SeededNode {
  readonly type: string;
  readonly maxPods: number;
  readonly enis: number;
  readonly addressesPerEni: number;
  readonly pods: number;
  /** Pods that the CNI has refused an address. @default 0 */
  readonly stuck?: number;
}

/** Does by API what kubelet and the CNI would: nothing in the rig runs them. */
export class Seeder {
  private readonly server: string;
  private readonly token: string;
  private readonly agent: Agent;

  constructor(
    private readonly rig: Rig,
    private readonly cluster: string,
  ) {
    const config = parse(readFileSync(rig.kubeconfig(cluster), 'utf8'));
    const { server, 'certificate-authority-data': data, 'certificate-authority': file } = config.clusters[0].cluster;
    this.server = server;
    this.token = config.users[0].user.token;
    this.agent = new Agent({
      ca: data ? Buffer.from(data, 'base64') : readFileSync(file),
      keepAlive: true,
      maxSockets: 8,
    });
  }

  close() {
    this.agent.destroy();
  }

  async scalingGroup(name: string, type: string, subnetId: string, size: number, max: number) {
    const UserData = Buffer.from('TOKEN=hunter2').toString('base64');
    const LaunchTemplateData = { ImageId: 'ami-00000000000000000', InstanceType: type as ec2._InstanceType, UserData };
    await this.rig.ec2().send(new ec2.CreateLaunchTemplateCommand({ LaunchTemplateName: name, LaunchTemplateData }));
    await this.rig.autoScaling().send(
      new CreateAutoScalingGroupCommand({
        AutoScalingGroupName: name,
        LaunchTemplate: { LaunchTemplateName: name, Version: '1' },
        ...{ MinSize: size, DesiredCapacity: size, MaxSize: max, VPCZoneIdentifier: subnetId },
        Tags: [{ Key: `kubernetes.io/cluster/${this.cluster}`, Value: 'owned', PropagateAtLaunch: true }],
      }),
    );
  }

  /** Gives each instance of an Auto Scaling group its interfaces, its Node and its pods. */
  async nodes(group: string, node: SeededNode) {
    const found = await this.rig
      .autoScaling()
      .send(new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [group] }));
    for (const { InstanceId } of found.AutoScalingGroups![0]!.Instances!) {
      await this.interfaces(InstanceId!, node);
      await this.send('POST', 'nodes', {
        metadata: { name: InstanceId, labels: { 'node.kubernetes.io/instance-type': node.type } },
        spec: { providerID: `aws:///us-east-1a/${InstanceId}` },
        status: { capacity: { pods: String(node.maxPods) } },
      });
      const pods = Array.from({ length: node.pods }, (_, index) => ({
        phase: 'Running',
        podIP: `10.9.9.${index + 1}`,
      }));
      const stuck = Array(node.stuck ?? 0).fill({ phase: 'Pending', startTime: '2026-01-01T00:00:00Z' });
      const finished = { phase: 'Succeeded', podIP: '10.9.9.250' };
      await Promise.all([...pods, ...stuck, finished].map((status) => this.pod(InstanceId!, status)));
    }
  }

  /** Takes away the Nodes, and the ENIs that the CNI would have go with their instance. */
  async removeNodes() {
    await this.send('DELETE', 'nodes');
    const client = this.rig.ec2();
    const { NetworkInterfaces = [] } = await client.send(new ec2.DescribeNetworkInterfacesCommand({}));
    for (const { NetworkInterfaceId, Attachment, Description } of NetworkInterfaces) {
      if (!Description?.startsWith('aws-K8S-')) continue;
      await client.send(new ec2.DetachNetworkInterfaceCommand({ AttachmentId: Attachment!.AttachmentId }));
      await client.send(new ec2.DeleteNetworkInterfaceCommand({ NetworkInterfaceId }));
    }
  }

  async eni(request: ec2.CreateNetworkInterfaceRequest) {
    return (await this.rig.ec2().send(new ec2.CreateNetworkInterfaceCommand(request))).NetworkInterface!
      .NetworkInterfaceId;
  }

  private async interfaces(InstanceId: string, { enis, addressesPerEni }: SeededNode) {
    const client = this.rig.ec2();
    const { Reservations } = await client.send(new ec2.DescribeInstancesCommand({ InstanceIds: [InstanceId] }));
    const { SubnetId, NetworkInterfaces } = Reservations![0]!.Instances![0]!;
    const free = await this.freeAddresses(SubnetId!);
    for (let DeviceIndex = 0; DeviceIndex < enis; DeviceIndex += 1) {
      const NetworkInterfaceId =
        DeviceIndex === 0
          ? NetworkInterfaces![0]!.NetworkInterfaceId
          : await this.eni({ SubnetId, Description: `aws-K8S-${InstanceId}`, PrivateIpAddress: free.shift() });
      const PrivateIpAddresses = free.splice(0, addressesPerEni - 1);
      await client.send(new ec2.AssignPrivateIpAddressesCommand({ NetworkInterfaceId, PrivateIpAddresses }));
      if (DeviceIndex > 0)
        await client.send(new ec2.AttachNetworkInterfaceCommand({ NetworkInterfaceId, InstanceId, DeviceIndex }));
    }
  }

  /** Left to choose, moto picks at random and can give one address twice. */
  private async freeAddresses(subnetId: string) {
    const Filters = [{ Name: 'subnet-id', Values: [subnetId] }];
    const { Subnets } = await this.rig.ec2().send(new ec2.DescribeSubnetsCommand({ Filters }));
    const { NetworkInterfaces } = await this.rig.ec2().send(new ec2.DescribeNetworkInterfacesCommand({ Filters }));
    const taken = NetworkInterfaces!.flatMap((eni) => eni.PrivateIpAddresses!.map((one) => one.PrivateIpAddress));
    const { first, size } = parseCidr(Subnets![0]!.CidrBlock!);
    const all = Array.from({ length: Math.min(size - 5, 1000) }, (_, index) =>
      formatCidr({ first: first + 4 + index, size: 1 }).slice(0, -3),
    );
    return all.filter((address) => !taken.includes(address));
  }

  private async pod(nodeName: string, status: { phase: string }) {
    const containers = [{ name: 'app', image: 'app', env: [{ name: 'TOKEN', value: 'hunter2' }] }];
    const pod = await this.send('POST', 'namespaces/default/pods', {
      metadata: { generateName: 'app-' },
      spec: { nodeName, containers },
    });
    const { name, uid } = pod.metadata;
    await this.send('PUT', `namespaces/default/pods/${name}/status`, { ...pod, status: { ...pod.status, ...status } });
    if (status.phase !== 'Pending') return;
    await this.send('POST', 'namespaces/default/events', {
      metadata: { name },
      involvedObject: { kind: 'Pod', namespace: 'default', name, uid },
      reason: 'FailedCreatePodSandBox',
      message:
        'plugin type="aws-cni" name="aws-cni" failed (add): add cmd: failed to assign an IP address to container',
    });
  }

  private send(method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' };
    return new Promise((resolve, reject) => {
      const call = request(
        `${this.server}/api/v1/${path}`,
        { method, headers, agent: this.agent },
        async (response) => {
          const text = Buffer.concat(await response.toArray()).toString();
          if (response.statusCode! < 300) resolve(JSON.parse(text));
          else reject(new Error(`${method} ${path}: ${text}`));
        },
      );
      call.on('error', reject).end(JSON.stringify(body));
    });
  }
}
