/// The entities of a store that is not open, for the layers to look at in a rebuild or before its destruction.
struct FoundEntities: EntityReader {
  let catalog: Catalog
  let totals: Totals
  let files: EntityFiles

  @Sendable func document(of entity: Entity) throws -> ArraySlice<UInt8> { try files.document(of: entity) }

  func mapDocuments<Output: Sendable>(
    of entities: [Entity], _ transform: @Sendable (Entity, ArraySlice<UInt8>) -> Output
  ) throws -> [Result<Output, any Error>] {
    try mapInParallel(entities, reading: document, orElse: document, transform)
  }
}
