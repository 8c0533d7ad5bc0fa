import { TerraformDataSource, type Postcondition, type TerraformMetaArguments } from 'cdktf';
import type { Construct } from 'constructs';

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
