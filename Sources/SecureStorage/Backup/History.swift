/// How far a store's revisions and audit log have come. A restored store goes on from there.
package struct History: Sendable {
  var lastRevision: UInt64 = 0
  var auditSequence: UInt64 = 0
  var auditEnd: AuditEnd = AuditEnd()

  /// That of a new store.
  package init() {}

  init(of view: View) {
    lastRevision = view.ledger.totals.lastRevision
    auditSequence = view.ledger.auditSequence
    auditEnd = view.head.auditEnd
  }

  func continued(in head: Head) -> Head {
    var head = head
    head.ledger.totals.lastRevision = lastRevision
    head.ledger.auditSequence = auditSequence
    head.auditEnd = auditEnd
    return head
  }
}
