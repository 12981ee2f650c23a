import { fileNameOf } from "../store/home.ts";

/** Undoes `fileNameOf`. An escape that it would not have written, as in `50%20off`, is part of the name. */
export function serverOfFileName(fileName: string): string {
  const name = fileName.replace(/%([0-9A-F]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return fileNameOf(name) === fileName ? name : fileName;
}
