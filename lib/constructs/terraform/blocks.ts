import {
  type Postcondition,
  type Precondition,
  TerraformDataSource,
  TerraformElement,
  type TerraformMetaArguments,
  TerraformResource,
} from 'cdktf';
import type { Construct } from 'constructs';
import { literal } from './escape';

export interface LookupConfig extends Pick<TerraformMetaArguments, 'provider' | 'dependsOn' | 'count'> {
  /** The data source's arguments, under Terraform's names. */
  readonly query?: Readonly<Record<string, unknown>>;
  /** What the result, `self`, must meet. */
  readonly postcondition?: Postcondition[];
}

/**
 * Every data source of this library. On a data source `tags` is a filter, so an Aspect that tags all it can would make
 * the look-up find nothing. Unlike the provider's bindings, this has no such property, and takes no such override.
 */
export class Lookup extends TerraformDataSource {
  private readonly query: Readonly<Record<string, unknown>>;

  constructor(scope: Construct, id: string, type: string, { query = {}, postcondition, ...meta }: LookupConfig = {}) {
    super(scope, id, { ...meta, terraformResourceType: type, lifecycle: postcondition && { postcondition } });
    this.query = query;
  }

  override addOverride(path: string, value: unknown): void {
    if (path.split('.')[0] !== 'tags') super.addOverride(path, value);
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { ...this.query };
  }
}

/** `test` is a Terraform expression; `message` is a template. */
export function condition(test: string, message: string): Precondition {
  return { condition: `\${${test}}`, errorMessage: message };
}

export interface TerraformDataConfig extends Pick<TerraformMetaArguments, 'lifecycle' | 'dependsOn'> {
  /** A change updates the resource. */
  readonly input?: string | object;
  /** A change replaces it. */
  readonly triggersReplace?: readonly (string | number)[];
}

/** A `terraform_data`: a value that Terraform remembers in its state. cdktf's own `DataResource` would make synth need Terraform. */
export function terraformData(scope: Construct, id: string, config: TerraformDataConfig): TerraformResource {
  const { lifecycle, dependsOn } = config;
  const resource = new TerraformResource(scope, id, { terraformResourceType: 'terraform_data', lifecycle, dependsOn });
  if (config.input !== undefined) resource.addOverride('input', config.input);
  if (config.triggersReplace) resource.addOverride('triggers_replace', config.triggersReplace);
  return resource;
}

/** Keeps `value` as it was at the first apply, and takes its current value again whenever one of `until` changes. */
export function keptValue(scope: Construct, id: string, value: string, until: readonly (string | undefined)[]): string {
  const triggersReplace = until.filter((each) => each !== undefined).map(literal);
  const kept = terraformData(scope, id, { input: value, triggersReplace, lifecycle: { ignoreChanges: ['input'] } });
  // Unlike `output`, `input` is known in the plan that changes it, so a reviewer sees the new value.
  return kept.getStringAttribute('input');
}

/** An `import` block. cdktf's own `importFrom` would make synth run Terraform, to check its version. */
export class ImportBlock extends TerraformElement {
  constructor(
    private readonly target: TerraformResource,
    private readonly importId: string,
  ) {
    super(target, 'Import');
  }

  override toTerraform(): object {
    const to = `${this.target.terraformResourceType}.${this.target.friendlyUniqueId}`;
    return { import: [{ to, id: this.importId }] };
  }
}
