// What each command's report can hold, by its type. A run shows nothing of an empty list or a field that is absent.
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "../../support/programs.ts";

/** Objects whose keys are data. */
export const MAPS =
  /(?:^formats|^dropped|^answers|\[\]\.arguments|\.probabilities|\.args|\.inputSchema|\.annotations)$/;

const PRINTING_FOLDERS = /\/src\/apps\/(?:cli|reports)\//;
/** The functions that print a report as JSON, and which argument it is. */
const PRINTERS: Record<string, number> = { report: 1, printJson: 0, "JSON.stringify": 0 };

const SCALARS: [ts.TypeFlags, string][] = [
  [ts.TypeFlags.StringLike, "string"],
  [ts.TypeFlags.NumberLike, "number"],
  [ts.TypeFlags.BooleanLike, "boolean"],
  [ts.TypeFlags.Null, "null"],
];

/** A line for each field of each report, as `COMMAND  PATH: TYPE`. */
export function declaredShapes(): string[] {
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  const files = fileNames.filter((name) => name.includes("/src/apps/cli/"));
  const program = ts.createProgram([...files, ...fileNames.filter((name) => name.endsWith(".d.ts"))], options);
  const checker = program.getTypeChecker();

  function shapeOf(type: ts.Type, path: string): string[] {
    if (type.isUnion()) return type.types.flatMap((member) => shapeOf(member, path));
    if (type.flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Never)) return [];
    const scalar = SCALARS.find(([flags]) => type.flags & flags);
    if (scalar) return [`${path}: ${scalar[1]}`];
    const item = type.getNumberIndexType();
    if (item && checker.isArrayLikeType(type)) return [`${path}: list`, ...shapeOf(item, `${path}[]`)];
    if (MAPS.test(path) || type.getStringIndexType()) return [`${path}: map`];
    const members = type.getProperties();
    if (members.length === 0) throw new Error(`${path} has no type that can be pinned`);
    return members.flatMap((it) => shapeOf(checker.getTypeOfSymbol(it), path ? `${path}.${it.name}` : it.name));
  }

  /** Follows calls into the functions of `src/apps`, where the printing is. */
  function printedIn(node: ts.Node, seen: Set<ts.Node>): string[] {
    if (seen.has(node)) return [];
    seen.add(node);
    const data = ts.isCallExpression(node) ? node.arguments[PRINTERS[node.expression.getText()]] : undefined;
    if (data) return shapeOf(checker.getTypeAtLocation(data), "");
    const named = ts.isIdentifier(node) ? checker.getTypeAtLocation(node).symbol?.valueDeclaration : undefined;
    const isOurs = named && ts.isFunctionDeclaration(named) && PRINTING_FOLDERS.test(named.getSourceFile().fileName);
    return (isOurs ? [named] : node.getChildren()).flatMap((next) => printedIn(next, seen));
  }

  /** A command is declared as a constant with its name, and `NAME.action(...)` then gives it its work. */
  function shapesOfAction(statement: ts.Statement): string[] {
    const name = /^(\w+)\.action\(/.exec(statement.getText())?.[1];
    if (!name) return [];
    const command = name
      .replace(/[A-Z]/g, "-$&")
      .toLowerCase()
      .replace(/^hook-/, "hook ");
    return printedIn(statement, new Set()).map((line) => `${command}  ${line}`);
  }

  return files.flatMap((file) => program.getSourceFile(file)?.statements.flatMap(shapesOfAction) ?? []);
}
