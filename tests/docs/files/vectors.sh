for n in 1 2 3; do
  echo "The good king wore a crown, and the bad queen baked bread."
done > book.txt
cat > counts.csv <<END
word,data,eat,result,sugar
apple,7,807,1,124
bread,2,991,0,233
digital,5648,17,2677,0
information,10230,52,2038,10
END
printf 'king queen 9\nking bread 1\nking crown 7\n' | tee corpus-wordsim353.tsv > corpus-simlex999.txt
echo "good king bad queen" > corpus-analogies.txt
