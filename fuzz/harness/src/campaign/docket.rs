//! Holds tested pieces until their failures are grouped, and hands those out to be examined.
//!
//! Pieces are counted in order. So are failures, unless the campaign has [`Thrift`]. A failure may be
//! examined ahead of its turn, but that counts only if its brief is then still the same. So the
//! findings do not depend on the number of workers.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::feedback::Pursuit;
use super::ledger::Ledger;
use super::piece::Piece;
use super::thrift::{Thrift, Trigger};
use crate::Error;
use crate::triage::{Approach, Assignment, Brief, Leisure, Sighting};

/// The number of a piece, and a position among its failures.
type Ticket = (u64, usize);

pub struct Errand {
    ticket: Ticket,
    pub sighting: Arc<Sighting>,
    pub brief: Brief,
    /// What its program came from.
    pub pursuit: Option<Pursuit>,
}

enum Handling {
    Waiting,
    UnderWay(Approach),
    /// With the time that it took.
    Examined(Brief, Assignment, Duration),
}

pub struct Docket<'a> {
    pub ledger: Ledger<'a>,
    pieces: BTreeMap<u64, Piece>,
    /// Those that are not yet recorded.
    failures: BTreeMap<Ticket, (Arc<Sighting>, Handling)>,
    thrift: Option<Thrift>,
}

impl<'a> Docket<'a> {
    pub fn new(ledger: Ledger<'a>, thrift: Option<Thrift>) -> Docket<'a> {
        Docket { ledger, pieces: BTreeMap::new(), failures: BTreeMap::new(), thrift }
    }

    pub fn waiting(&self) -> usize {
        self.failures.len()
    }

    pub fn triggers(&self) -> Vec<Trigger> {
        self.thrift.as_ref().map(Thrift::triggers).unwrap_or_default()
    }

    pub fn add(&mut self, number: u64, mut piece: Piece) {
        let state = &self.ledger.state;
        let recorded = if number == state.next_piece { state.next_sighting } else { 0 };
        for (position, sighting) in piece.sightings.drain(..).enumerate().skip(recorded) {
            self.failures.insert((number, position), (sighting.into(), Handling::Waiting));
        }
        self.pieces.insert(number, piece);
    }

    /// Takes back an errand, with its result unless it was cancelled.
    pub fn finish(&mut self, errand: Errand, result: Option<Assignment>, time: Duration) {
        let examined = result.map(|assignment| Handling::Examined(errand.brief, assignment, time));
        self.failures
            .insert(errand.ticket, (errand.sighting, examined.unwrap_or(Handling::Waiting)));
    }

    /// The most pressing failure. One that an earlier failure's reduction may explain is left to a
    /// worker that `is_idle`.
    pub fn assign(&mut self, is_late: bool, is_idle: bool) -> Option<Errand> {
        let (leisure, mut pending) = (self.leisure(is_late), HashSet::new());
        let reduces = |approach| !matches!(approach, Approach::Count | Approach::Strip);
        let is_ordered = !self.is_unordered(is_late);
        for (sighting, progress) in self.failures.values().filter(|_| !is_ordered) {
            pending.extend(
                matches!(*progress, Handling::UnderWay(it) if reduces(it))
                    .then_some(&sighting.blame.class),
            );
        }
        let mut best = None;
        for (&ticket, (sighting, progress)) in &self.failures {
            let (class, approach) = (
                &sighting.blame.class,
                match progress {
                    Handling::Waiting => self.ledger.approach(sighting, leisure),
                    Handling::UnderWay(approach) => *approach,
                    Handling::Examined(brief, ..) => brief.approach,
                },
            );
            let is_blocked = pending.contains(class);
            if matches!(progress, Handling::Waiting)
                && approach != Approach::Count
                && (is_idle || !is_blocked)
            {
                let urgency = (is_blocked, Some(approach).filter(|_| !is_ordered), ticket);
                best = Some(best.map_or(urgency, |best| urgency.min(best)));
                if is_ordered && !is_blocked {
                    break;
                }
            }
            pending.extend((is_ordered && reduces(approach)).then_some(class));
        }
        let (.., ticket) = best?;
        let (sighting, progress) = self.failures.get_mut(&ticket)?;
        let brief = self.ledger.brief(sighting, leisure);
        *progress = Handling::UnderWay(brief.approach);
        Some(Errand {
            ticket,
            sighting: sighting.clone(),
            brief,
            pursuit: self.pieces[&ticket.0].pursuit,
        })
    }

    /// Records each failure, and counts each piece, that needs no more work.
    pub fn settle(&mut self, is_late: bool) -> Result<(), Error> {
        if self.is_unordered(is_late) {
            for ticket in Vec::from_iter(self.failures.keys().copied()) {
                self.record_if_ready(ticket, is_late)?;
            }
        }
        loop {
            let number = self.ledger.state.next_piece;
            if self.pieces.get(&number).is_none_or(|piece| piece.pursuit.is_none()) {
                return Ok(());
            }
            match self.failures.keys().next().copied().filter(|ticket| ticket.0 == number) {
                Some(ticket) if !self.record_if_ready(ticket, is_late)? => return Ok(()),
                Some(_) => {
                    self.ledger.state.next_sighting += usize::from(!self.is_unordered(is_late))
                }
                None => self.ledger.count(&self.pieces.remove(&number).expect("it is there"))?,
            }
            self.ledger.save_if_due()?;
        }
    }

    fn record_if_ready(&mut self, ticket: Ticket, is_late: bool) -> Result<bool, Error> {
        let leisure = self.leisure(is_late);
        let (sighting, progress) = self.failures.remove(&ticket).expect("it is there");
        let is_counted = || self.ledger.approach(&sighting, leisure) == Approach::Count;
        let (approach, assignment, time) = match progress {
            Handling::Examined(brief, assignment, time)
                if self.is_unordered(is_late) || brief == self.ledger.brief(&sighting, leisure) =>
            {
                (brief.approach, assignment, time)
            }
            Handling::Waiting | Handling::Examined(..) if is_counted() => {
                (Approach::Count, Assignment::Unexamined, Duration::ZERO)
            }
            progress => {
                let is_stale = matches!(progress, Handling::Examined(..));
                self.failures.insert(
                    ticket,
                    (sighting, if is_stale { Handling::Waiting } else { progress }),
                );
                return Ok(false);
            }
        };
        let (folder, is_new) = self.ledger.record(&sighting, assignment)?;
        if let Some(thrift) = &mut self.thrift {
            thrift.charge(&sighting, folder, approach, time * u32::from(!is_new));
        }
        Ok(true)
    }

    /// Past the time limit a piece may be cut short, and the failures behind it must not wait.
    fn is_unordered(&self, is_late: bool) -> bool {
        self.thrift.is_some() || is_late
    }

    fn leisure(&self, is_late: bool) -> Leisure {
        if is_late {
            Leisure::Spent
        } else {
            self.thrift.as_ref().map_or(Leisure::Ample, Thrift::leisure)
        }
    }

    /// Counts all that is left without compiling anything, so that no failure goes unreported.
    pub fn close(self, is_finished: bool) -> Result<Ledger<'a>, Error> {
        let Docket { mut ledger, pieces, failures, .. } = self;
        // A campaign that resumes meets these failures again, and must find no reduced folder of them.
        let assignment = |progress| match progress {
            Handling::Examined(_, assignment, _) if is_finished => assignment,
            _ => Assignment::Unexamined,
        };
        let failures =
            failures.into_values().map(|(sighting, progress)| (sighting, assignment(progress)));
        ledger.close(Vec::from_iter(pieces.into_values()), failures, is_finished)?;
        Ok(ledger)
    }
}
