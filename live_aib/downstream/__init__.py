"""What people do with turns: exports, labelled transcripts and the page. All are folds over the events."""
