import Formats

/// An entity as a line of a backup spells it, which is also how a change set does.
package struct DocumentLine {
  package let address: Address
  package let revision: UInt64
  package let modified: Int64
  package let document: Bytes

  package init(address: Address, revision: UInt64, modified: Int64, document: Bytes) {
    self.address = address
    self.revision = revision
    self.modified = modified
    self.document = document
  }

  package init?(_ line: JSONValue) {
    var unlimited = StorePosition()
    (unlimited.format, unlimited.lastRevision) = (.max, .max)
    guard case .entity(let entity) = BackupLine(line, within: unlimited) else { return nil }
    self = entity
  }

  package func encode(into line: inout Bytes) { BackupLine.entity(self).encode(into: &line) }
}
