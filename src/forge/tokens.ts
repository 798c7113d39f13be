import type { ForgeType } from '../router/model/pull-request.ts';

/** Each completes "The token needs …". */
export const TOKEN_RIGHTS: Record<ForgeType, string> = {
  github:
    'the scope repo, or, if it is fine-grained, write access to Pull requests and Contents, and read access to Commit statuses and Actions',
  gitea: 'the scopes write:repository, write:issue and read:user',
};

/** Where a token is made. */
export function tokenPage({ type, url }: { type: ForgeType; url: string }): string {
  return `${url}${type === 'github' ? '/settings/tokens' : '/user/settings/applications'}`;
}
