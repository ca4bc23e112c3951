import FoundationEssentials

extension Authenticator {
  /// Throws unless the session is live and the proof is its user's. A wrong secret counts as a failed login.
  func confirm(_ session: Session, with proof: Proof, purpose: String, loggedAs type: AuditEventType) throws {
    let user = session.userID
    try session.life.check(isActivity: false, in: accountStore)
    var account = try accountStore.watchingForDamage(to: user) {
      try accountStore.look { try $0.activeAccount(user) }
    }
    var enrolment: Data?
    if proof.method == .biometric {
      try checkPresenceAlone(for: account)
    } else {
      account = try check(proof, of: user, email: account.email, purpose: purpose)
      if proof.method == .password && account.biometricEnabled {
        enrolment = try? options.presence?.enrolment()
      }
    }
    try session.life.check(isActivity: true, in: accountStore)
    try commit(for: account) { tables, _ in
      try tables.noteSuccess(of: user, vouchingFor: enrolment)
      try tables.log(AuditEvent(type, by: user, details: ["method": proof.method.rawValue]))
    }
    session.life.noteProof()
    if session.life.privateKeys.isWiped { session.openPrivateRecords(ifPassword: proof, in: accountStore) }
  }
}
