// The same API, with the types of arguments and options inferred from their declarations.
declare module "commander" {
  export * from "@commander-js/extra-typings";
}
