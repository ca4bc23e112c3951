/// What verifying and repairing must know of stored files, beyond whether each of their files is intact.
struct FileDamage {
  let reader: any EntityReader
  let files: FileObserver

  /// The records and versions whose manifest names chunks that the catalog lacks, as after a rebuild.
  func incompleteHolders() throws -> [Entity] {
    guard try files.areInUse(in: reader) else { return [] }
    var incomplete: [Entity] = []
    for kind in [Keyspace.record, Keyspaces.history, Keyspaces.sync] {
      let small = reader.catalog.entities(of: kind).filter { $0.entry.size <= FileManifest.maximumBytes }
      while case let batch = try small.nextBatch(), !batch.isEmpty {
        // A file that cannot be read is reported as that.
        for case (let holder, .success(let content?)) in zip(
          batch, try reader.mapDocuments(of: batch) { FileContent(namedBy: $1) })
        {
          guard let record = FileObserver.record(heldAt: holder.address) else { continue }
          if try !content.isComplete(for: record, in: reader.catalog) { incomplete.append(holder) }
        }
      }
    }
    return incomplete
  }

  /// `dropped`, and what is of no use without it: the manifests that name a dropped chunk, and the chunks that
  /// only a dropped manifest names. With `orphans`, also every chunk that nothing names.
  func withDependents(_ dropped: [Entity], orphans: Bool) throws -> [Entity] {
    let catalog = reader.catalog
    var (all, leaving) = (dropped, Set(dropped.map(\.address)))
    func add(_ entity: Entity) { if leaving.insert(entity.address).inserted { all.append(entity) } }
    var records = Set(dropped.compactMap { FileObserver.record(heldAt: $0.address) })
    for chunk in dropped.map(\.address) where chunk.kind == Keyspaces.chunk {
      records.insert(chunk.record)
      for holder in try FileContent.holders(for: chunk.record, in: catalog)
      where (try? reader.document(of: holder)).flatMap(FileContent.init(namedBy:))?.id == chunk.contentID {
        add(holder)
      }
    }
    if orphans { try catalog.entities(of: Keyspaces.chunk).each { records.insert($0.address.record) } }
    for record in records.sorted(by: { compareBytes($0.catalogKey, $1.catalogKey) < 0 }) {
      do {
        for id in try FileObserver.unnamedIDs(of: record, in: reader, leaving: leaving) {
          try catalog.entities(under: FileContent.prefix(id: id, of: record)).each(add)
        }
      } catch  where error.has(.recordDamaged) {}
    }
    return all
  }
}
