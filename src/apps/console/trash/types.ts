/** What one deletion moved to the trash. */
export interface TrashItem {
  id: string;
  deletedUnixMs: number;
  /** Their places in the data directory, to which restoring returns them. */
  files: string[];
  bytes: number;
}
