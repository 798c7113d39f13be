import { z } from 'zod';
import type { Attachment } from '../../../router/model/chat.ts';
import type { SlackApi } from '../api.ts';

export const optionalText = z.string().optional().catch(undefined);

export const SlackFile = z.object({
  id: optionalText,
  name: optionalText,
  title: optionalText,
  mimetype: optionalText,
  size: z.number().catch(0),
  mode: optionalText,
  file_access: optionalText,
  url_private: optionalText,
  url_private_download: optionalText,
});
type SlackFile = z.infer<typeof SlackFile>;

/** Every uploaded text file is a snippet too. Only one that nobody named is taken for a paste. */
const UNNAMED = /^(?:Untitled|-)(?:\.\w+)?$/;

export async function readAttachment(api: SlackApi, listed: SlackFile): Promise<Attachment> {
  const file = listed.file_access === 'check_file_info' ? await lookUp(api, listed) : listed;
  const name = file.name ?? file.title ?? 'unnamed';
  return {
    name,
    bytes: file.size,
    url: file.url_private_download ?? file.url_private ?? '',
    ...(file.mimetype && { mediaType: file.mimetype }),
    ...(file.mode === 'snippet' && UNNAMED.test(name) && { paste: true }),
  };
}

/** In a channel shared with another organisation, a message gives only a file's id. */
function lookUp(api: SlackApi, listed: SlackFile): Promise<SlackFile> {
  return api(({ files }) => files.info({ file: listed.id ?? '' }))
    .then(({ file }) => SlackFile.parse(file))
    .catch(() => listed);
}
