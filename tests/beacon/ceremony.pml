/*
 * Two rival resharings of a 2-of-3 group, for spin. test_ceremony_model.py runs it.
 *
 * Parties 0 to 2 hold the key. Resharing X gives it to the newcomers 3 and 4, and Y replaces
 * party 2 by party 3. Operators approve and reject whenever they like. A member acts on any subset
 * of the messages that were ever sent, which covers loss, delay, reordering and a lying broker. It
 * can crash between storing and sending, and then knows only what it stored. Cryptography is taken
 * as sound: two dealings give a resharing's members the key, and fewer give nothing.
 *
 * -DCORRUPT    party 2 sends anything, at any time      -DLOST   party 2 sends nothing
 * -DFIRST_RULES         a member deals as soon as its own operator approves, and forgets it
 * -DNO_QUORUM, -DNO_WARNING, -DMANY_SUCCESSORS, -DSEND_FIRST        one rule is left out
 * -DFIND_REPLACEMENT    fails once Y has been certified, to show that it can be
 */
#ifdef FIRST_RULES
#define NO_QUORUM
#define NO_WARNING
#define MANY_SUCCESSORS
#endif

#define X 0
#define Y 1
#define OLD 7                              /* Sets of parties are bit masks. */
#define NEW(c) ((c) == X -> 24 : 11)
#define QUORUM(c) ((c) == X -> 2 : 3)
#define HAS(set, p) (((set) >> (p)) & 1)
#define COUNT(s) (HAS(s, 0) + HAS(s, 1) + HAS(s, 2) + HAS(s, 3) + HAS(s, 4))
#define ADD(set, p) set = set | (1 << (p))
#define ENOUGH(c, s) (COUNT((s) & OLD) >= 2 && COUNT((s) & NEW(c)) >= QUORUM(c))
#if defined(CORRUPT) || defined(LOST)
#define HONEST_OLD 3
#else
#define HONEST_OLD 7
#endif

/* What the members have stored, for each resharing. */
byte approved[2], rejected[2], dealt[2], warned[2];
/* What has been sent. An approval counts as sent from when it is stored, the worst case. */
byte dealings[2], signatures[2];

#define IS_OPEN(c, p) (HAS(approved[c], p) && !HAS(rejected[c], p))

inline check() {
  /* The members of a resharing that every honest old operator has turned down get the key only
   * if one of those operators has been warned. */
  assert(COUNT(dealings[c]) < 2 || (approved[c] & ~rejected[c] & HONEST_OLD) || warned[c]);
#ifndef FIRST_RULES
  /* An honest member deals only for what could finish, and for one successor only. */
  assert(!(dealings[c] & HONEST_OLD) || ENOUGH(c, approved[c]));
  assert(!(dealings[X] & dealings[Y] & HONEST_OLD));
#ifndef CORRUPT
  assert(COUNT(signatures[X]) < QUORUM(X) || COUNT(signatures[Y]) < QUORUM(Y));
#endif
#endif
#ifdef FIND_REPLACEMENT
  assert(COUNT(signatures[Y]) < QUORUM(Y));
#endif
}

/* Whose approval a member counts. It may miss any approval, and any rejection. */
inline read_board() {
  seen = 0;
  for (other : 0 .. 4) {
    if
    :: HAS(approved[c], other) -> ADD(seen, other)
    :: skip
    fi
  }
}

inline decide_to_deal() {
  read_board();
  if
#ifndef NO_QUORUM
  :: !ENOUGH(c, seen) -> skip
#endif
#ifndef MANY_SUCCESSORS
  :: HAS(dealt[1 - c], me) -> skip
#endif
  :: else ->
#ifdef SEND_FIRST
    ADD(dealings[c], me);
#else
    ADD(dealt[c], me);
#endif
    ADD(in_memory, c)
  fi;
  seen = 0; other = 0
}

proctype member(byte me) {
  byte c, seen, other;
  byte in_memory;  /* The resharings for which it has made a dealing. */
end:
  do
  :: atomic {
      select(c : X .. Y);
      if
      :: HAS(OLD | NEW(c), me) && !HAS(approved[c] | rejected[c], me) && !IS_OPEN(1 - c, me) ->
        ADD(approved[c], me)
      :: IS_OPEN(c, me) ->
        ADD(rejected[c], me);
#ifndef NO_WARNING
        if
        :: HAS(dealt[c], me) -> ADD(warned[c], me)  /* It took --force. */
        :: else -> skip
        fi;
#endif
        in_memory = in_memory & ~(1 << c)
      :: IS_OPEN(c, me) && HAS(OLD, me) && !HAS(dealt[c], me) -> decide_to_deal()
      :: HAS(in_memory, c) -> ADD(dealt[c], me); ADD(dealings[c], me)
      :: IS_OPEN(c, me) && HAS(NEW(c), me) && COUNT(dealings[c]) >= 2 -> ADD(signatures[c], me)
      :: in_memory = (HAS(dealt[c], me) && IS_OPEN(c, me)) << c  /* A crash, and a start. */
      fi;
      check();
      c = 0
    }
  od
}

#ifdef CORRUPT
proctype corrupt() {
  byte c;
end:
  do
  :: atomic {
      select(c : X .. Y);
      if
      :: ADD(approved[c], 2)
      :: ADD(dealings[c], 2)
      fi;
      check();
      c = 0
    }
  od
}
#endif

init {
  atomic {
    run member(0);
    run member(1);
#ifdef CORRUPT
    run corrupt();
#elif !defined(LOST)
    run member(2);
#endif
    run member(3);
    run member(4)
  }
}
